"""Which proxy the environment gives a URL. httpx cannot parse an IPv6 range in `NO_PROXY`."""

import ipaddress
import ssl
import urllib.request

import httpx

from .._errors import InvalidInputError


class Proxies:
    """The proxy variables, as they were when this object was made."""

    def __init__(self) -> None:
        variables = urllib.request.getproxies()
        self._exempt: list[str] = []
        for entry in variables.get("no", "").split(","):
            if entry.strip():
                self._exempt.append(entry.strip().rpartition("://")[2])
        self.by_scheme: dict[str, str] = {}
        for scheme in "http", "https":
            url = variables.get(scheme) or variables.get("all")
            if url and "*" not in self._exempt:
                self.by_scheme[scheme] = url if "://" in url else f"http://{url}"

    def check(self, tls: ssl.SSLContext) -> None:
        """Raise `InvalidInputError` if httpx cannot use one of the proxies."""
        try:
            for proxy in self.by_scheme.values():
                httpx.HTTPTransport(verify=tls, proxy=proxy)
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            # The error's own text may hold a proxy's password.
            raise InvalidInputError(
                "the environment's HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is unusable "
                f"({type(error).__name__}); a SOCKS proxy needs httpx[socks]"
            ) from None

    def for_url(self, url: httpx.URL) -> str | None:
        proxy = self.by_scheme.get(url.scheme)
        if proxy is None or any(_covers(entry, url) for entry in self._exempt):
            return None
        return proxy


def _covers(entry: str, url: httpx.URL) -> bool:
    """Whether an entry of `NO_PROXY`, which is a range of addresses or a name, covers the URL."""
    try:
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        name = entry.lower().lstrip("*.")
        with_and_without_port = url.netloc.decode(), url.host
        return any(host == name or host.endswith(f".{name}") for host in with_and_without_port)
