"""Which certificates a client trusts, and which it offers."""

import os
import re
import ssl

import httpx

from .._errors import InvalidInputError

VerifyOption = bool | str | os.PathLike[str] | ssl.SSLContext


def tls_context(verify: VerifyOption) -> ssl.SSLContext:
    try:
        if isinstance(verify, bool | ssl.SSLContext):
            return httpx.create_ssl_context(verify=verify)
        path = os.path.abspath(verify)
        if os.path.isdir(path):
            return ssl.create_default_context(capath=path)
        return ssl.create_default_context(cafile=path)
    except (OSError, TypeError, ValueError) as error:
        source = "SSL_CERT_FILE" if verify is True else repr(verify)
        message = f"verify: cannot load certificates from {source}: {error}"
        raise InvalidInputError(message) from None


def add_client_certificate(context: ssl.SSLContext, path: str) -> None:
    try:
        context.load_cert_chain(path, password=b"")  # With none, OpenSSL would prompt for one.
    except ssl.SSLError:
        problem = "it must be one PEM file with a certificate and its unencrypted key"
        raise InvalidInputError(f"--cert: cannot use {path!r}: {problem}") from None
    except OSError as error:
        raise InvalidInputError(f"--cert: cannot read {path!r}: {error.strerror}") from None


def asks_for_certificate(status: int, body: bytes | bytearray) -> bool:
    """Return whether a reply is nginx's way of refusing a missing or a wrong client certificate."""
    pattern = rb"No required SSL certificate was sent|The SSL certificate error"
    return status in (400, 495, 496) and re.search(pattern, body[:1000]) is not None
