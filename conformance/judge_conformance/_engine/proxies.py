"""Which proxy the environment gives a URL, by the same rules as the client's.

httpx would read the variables itself, but it cannot parse an IPv6 range in `NO_PROXY`.
"""

import ipaddress
import urllib.request

import httpx


def proxy_for(url: httpx.URL) -> str | None:
    variables = urllib.request.getproxies()
    for entry in variables.get("no", "").split(","):
        if _exempts(entry.strip().rpartition("://")[2], url):
            return None
    proxy = variables.get(url.scheme) or variables.get("all")
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy or None


def _exempts(entry: str, url: httpx.URL) -> bool:
    """An entry of `NO_PROXY` is a star, a range of addresses, or a domain, perhaps with a port."""
    if entry == "*":
        return True
    try:
        network = ipaddress.ip_network(entry, strict=False)
        return ipaddress.ip_address(url.host) in network
    except ValueError:
        suffix = "." + entry.lower().lstrip("*.")
        return f".{url.host}".endswith(suffix) or f".{url.netloc.decode()}".endswith(suffix)
