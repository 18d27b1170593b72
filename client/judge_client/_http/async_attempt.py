"""One attempt at one request, for the async client. `attempt.py` has the parts that both share."""

import asyncio
import math
from contextlib import aclosing

from .. import _clock
from .._errors import JudgeError
from .async_connections import AsyncConnections
from .attempt import TIMEOUT_PHASES, Attempt, BodyReader, Reply, failure_from, hide_signature


async def send(connections: AsyncConnections, attempt: Attempt) -> Reply | JudgeError:
    request = attempt.request
    request.extensions = {"timeout": dict.fromkeys(TIMEOUT_PHASES)}
    proxy = connections.proxy_for(request.url)
    call_left = attempt.call_deadline - _clock.now()
    try:
        async with (
            asyncio.timeout(None if call_left == math.inf else call_left) as timeout,
            connections.borrow(proxy) as pool,
        ):
            if not timeout.expired():  # The wait for a connection is no part of the attempt.
                timeout.reschedule(asyncio.get_running_loop().time() + attempt.seconds_left())
            if attempt.is_download:
                hide_signature(request, pool.transport)
                response = await pool.transport.handle_async_request(request)
            else:
                response = await pool.send(request, stream=True)
            async with aclosing(response):
                body = BodyReader(response, attempt, proxy)
                if not response.is_stream_consumed:
                    async for chunk in response.aiter_raw():
                        if not body.add(chunk):
                            break
        return body.reply
    except Exception as error:
        if isinstance(error, RuntimeError) and "event loop" in str(error).lower():
            return JudgeError(f"{error}; a transport= that you pass serves only one event loop")
        return failure_from(error, attempt, proxy)
