"""Which proxy the environment gives a URL. httpx cannot parse an IPv6 range in `NO_PROXY`."""

import ipaddress
import urllib.request

import httpx


class Proxies:
    def __init__(self) -> None:
        settings = urllib.request.getproxies()
        entries = settings.get("no", "").split(",")
        self._exempt = [entry.strip().rpartition("://")[2] for entry in entries if entry.strip()]
        given = {
            scheme: settings.get(scheme) or settings.get("all") for scheme in ("http", "https")
        }
        self.urls = {
            scheme: url if "://" in url else f"http://{url}"
            for scheme, url in given.items()
            if url and "*" not in self._exempt
        }

    def for_url(self, url: httpx.URL) -> str | None:
        proxy = self.urls.get(url.scheme)
        return None if not proxy or any(_covers(entry, url) for entry in self._exempt) else proxy


def _covers(entry: str, url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        name = entry.lower().lstrip("*.")
        hosts = url.host, url.netloc.decode()
        return any(host == name or host.endswith(f".{name}") for host in hosts)
