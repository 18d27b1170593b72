"""The one sender. It keeps to the rate and the budget, and tells a passing error from a lasting."""

import time
from collections import Counter
from collections.abc import Collection, Sequence

from judge_client._http.retries import retry_after

from .._errors import CannotRun, Unavailable
from .connection import Connection
from .exchange import Response
from .request import Download, Request

RETRY_WAITS = (0.1, 0.3, 0.9)
OUTAGE_WAITS = (0.0, 1.0, 2.0, 4.0, 8.0)
MAX_TRIES = 10
MAX_ERROR_SHARE = 0.3
"""Of all attempts. Past it, a lasting error cannot be told from bad luck."""
MAX_RATE_LIMITS = 8
MAX_RETRY_AFTER = 120
MAX_TIMEOUTS = 3

_MIN_SAMPLE = 40
_FALSE_ALARM = 1e-6


class Sender:
    def __init__(self, connection: Connection, rate: float | None, budget: int) -> None:
        self.rate = rate
        self.budget = budget
        self.sent = 0
        self.answered = 0
        self.retried: Counter[str] = Counter()
        """The errors that went away, by kind."""
        self.waiting_until = 0.0
        self._connection = connection
        self._control: Request | None = None
        """A request that has worked. If it stops working, the whole server is down."""
        self._lasting: set[str] = set()
        """The kinds of error that some request got every time."""
        self._timeouts = 0

    def send(self, request: Request | Download, insist: bool = False) -> Response:
        """Return the answer, or the error that this one request keeps getting.

        A kind of error that has lasted once is not retried again, unless `insist`: the run has
        its failure, and the same fault may well meet a hundred requests.
        """
        is_lookup = isinstance(request, Request)
        errors: list[str] = []
        while (response := self._send_once(request)).is_retryable:
            errors.append(str(response))
            if is_lookup and not insist and str(response) in self._lasting:
                return self._give_up(response)
            if len(errors) <= len(RETRY_WAITS):
                self._wait(max(RETRY_WAITS[len(errors) - 1], _retry_after(response, 0)))
            elif self._sat_out_an_outage():
                self.retried.update(errors)
                errors.clear()
            elif self._is_beyond_bad_luck(len(errors)):
                if is_lookup and self._control:
                    self._lasting.add(str(response))
                return self._give_up(response)
        self.retried.update(errors)
        self.answered += 1
        if self._control is None and isinstance(request, Request) and response.status == 200:
            self._control = request
        if self.sent >= _MIN_SAMPLE and self._error_share > MAX_ERROR_SHARE:
            raise Unavailable(
                f"the server is too unstable to judge: {self.retried.total()} of {self.sent} "
                f"requests got a 5xx, a reset or a timeout{_rate_advice(self.retried)}"
            )
        return response

    def send_together(self, requests: Sequence[Request]) -> list[Response]:
        """Make one attempt at each lookup, all at the same moment."""
        self._take_turns(len(requests))
        responses = self._connection.send_together(requests)
        for response in responses:
            if response.is_retryable:
                self.count_as_passing(str(response))  # If it lasts, it will show when sent alone.
            if response.is_retryable or response.status == 429:
                self._wait(_retry_after(response, RETRY_WAITS[-1]))
        return responses

    def count_as_passing(self, error: str) -> None:
        """Count an error that `send` has not seen go away."""
        self.retried[error] += 1

    @property
    def _error_share(self) -> float:
        return self.retried.total() / max(self.retried.total() + self.answered, 1)

    def _is_beyond_bad_luck(self, errors_in_a_row: int) -> bool:
        chance = self._error_share**errors_in_a_row
        return chance < _FALSE_ALARM or errors_in_a_row >= MAX_TRIES

    def _give_up(self, response: Response) -> Response:
        self._timeouts += response.timed_out
        return response

    def _sat_out_an_outage(self) -> bool:
        """Repeat a request that has worked. True if that failed too, and then came back."""
        if self._control is None:
            return False
        errors: list[str] = []
        for wait in OUTAGE_WAITS:
            self._wait(wait)
            response = self._send_once(self._control)
            if not response.is_retryable:
                self.retried.update(errors)
                return bool(errors)
            errors.append(str(response))
        raise Unavailable(
            f"the server went down during the run: {errors[-1]}{_rate_advice(errors)}"
        )

    def _send_once(self, request: Request | Download) -> Response:
        """Make one attempt, waiting out any 429."""
        if self._timeouts >= MAX_TIMEOUTS:
            raise CannotRun(f"{MAX_TIMEOUTS} requests kept timing out; see --timeout")
        for tries in range(MAX_RATE_LIMITS):
            self._take_turns(1)
            response = self._connection.send(request)
            if response.status != 429:
                return response
            self._wait(_retry_after(response, min(2**tries, 60)))
        raise CannotRun(f"the server answered 429 {MAX_RATE_LIMITS} times running; see --rate")

    def _take_turns(self, count: int) -> None:
        """Wait until the rate allows this many requests, and count them as sent."""
        if self.sent + count > self.budget:
            raise CannotRun(f"the budget of {self.budget} requests ran out; see --max-requests")
        interval = 1 / self.rate if self.rate else 0
        # A burst leaves when its last request would have, so the average never exceeds the rate.
        pause = max(self.waiting_until - time.monotonic(), 0) + (count - 1) * interval
        if pause > 0:
            time.sleep(pause)
        self._wait(interval)
        self.sent += count

    def _wait(self, seconds: float) -> None:
        """Hold the next request back."""
        self.waiting_until = max(self.waiting_until, time.monotonic() + seconds)


def _rate_advice(errors: Collection[str]) -> str:
    if "HTTP 503" not in errors:
        return ""
    return "; some rate limiters, such as nginx's, answer 503, so try a lower --rate"


def _retry_after(response: Response, otherwise: float) -> float:
    seconds = retry_after(response.headers)
    if seconds is None:
        return otherwise
    if seconds > MAX_RETRY_AFTER:
        raise CannotRun(
            f"the server answered {response.status} and wants a wait of over {MAX_RETRY_AFTER} s"
        )
    return seconds
