# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""Turns a caller's values into a request. Sending it is up to the caller."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Final, NamedTuple
from urllib.parse import quote

import httpx
from attrs import field, frozen

from .errors import DecodeError, located
from .types import UNSET, to_json

SERVER_URL: Final = "https://api.judgmentlabs.ai"
ORGANIZATION_HEADER: Final = "X-Organization-Id"

_SEPARATORS: Final = {"spaceDelimited": "%20", "pipeDelimited": "%7C"}
_ENCODER: Final = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


class Keyword(NamedTuple):
    """A field of the body, or a parameter in the query, a header or a cookie."""

    name: str
    location: str
    decode: Callable[[Any], Any]
    required: bool = False
    """Whether a caller must give it."""
    default: Any = UNSET
    """It is sent if the caller gives no value. Only what the server requires has one."""
    deprecated: bool = False
    style: str = "form"
    explode: bool | None = None
    description: str = ""

    def pairs(self, value: Any) -> list[tuple[str, str]]:
        """Return the names and the escaped texts that stand for a value. Null is left out."""
        if value is None:
            return []
        if isinstance(value, dict):
            deep = self.style == "deepObject"
            return [
                (f"{self.name}[{k}]" if deep else k, self._escaped(v)) for k, v in value.items()
            ]
        if not isinstance(value, list):
            return [(self.name, self._escaped(value))]
        exploded = self.style == "form" if self.explode is None else self.explode
        if exploded and self.location == "query":
            return [(self.name, self._escaped(item)) for item in value]
        if self.location == "header":
            return [(self.name, self._escaped(",".join(map(_text, value))))]
        # Each item is escaped by itself, so that a comma inside one differs from a comma between two.
        items = [quote(_text(item), safe="") for item in value]
        return [(self.name, _SEPARATORS.get(self.style, ",").join(items))]

    def _escaped(self, value: Any) -> str:
        text = _text(value)
        if self.location != "header":
            return quote(text, safe="," if self.location == "cookie" else "")
        if not is_header_text(text):
            raise DecodeError("a header holds only printable ASCII, with no space at either end")
        return text


@frozen(kw_only=True, eq=False)
class Client:
    """Where requests go and whose they are."""

    base_url: str
    """Without a trailing slash."""
    api_key: str = field(repr=False)
    organization_id: str = field(repr=False)

    def request(
        self,
        method: str,
        path: str,
        keywords: Mapping[str, Keyword],
        values: Mapping[str, Any],
        headers: Mapping[str, str],
    ) -> httpx.Request:
        body = {}
        sent: dict[str, list[tuple[str, str]]] = {"query": [], "header": [], "cookie": []}
        for name, given in {**_defaults(keywords, headers), **values}.items():
            keyword = keywords[name]
            try:
                value = to_json(given)
                if keyword.location == "body":
                    body[keyword.name] = to_json(keyword.decode(value))
                elif value is not None or keyword.required or keyword.default is not UNSET:
                    sent[keyword.location] += keyword.pairs(to_json(keyword.decode(value)))
            except DecodeError as error:
                raise located(error, name) from None
        if cookies := [f"{name}={text}" for name, text in sent["cookie"]]:
            sent["header"].append(("Cookie", "; ".join(cookies)))
        sent["header"] += [
            ("Content-Type", "application/json"),
            ("Authorization", f"Bearer {self.api_key}"),
            (ORGANIZATION_HEADER, self.organization_id),
        ]
        own = {name.lower() for name, _ in sent["header"]}
        others = [(name, text) for name, text in headers.items() if name.lower() not in own]
        query = "&".join(f"{quote(name, safe='')}={text}" for name, text in sent["query"])
        return httpx.Request(
            method,
            self.base_url + path + (f"?{query}" if query else ""),
            headers=others + sent["header"],
            content=_ENCODER.encode(body).encode(),
        )


def _defaults(keywords: Mapping[str, Keyword], headers: Mapping[str, str]) -> dict[str, Any]:
    """Return the values to send unasked. A header that the caller has set keeps its own."""
    defaults = {}
    for name, keyword in keywords.items():
        if keyword.default is UNSET:
            continue
        if keyword.location != "header" or keyword.name not in httpx.Headers(headers):
            defaults[name] = keyword.default
    return defaults


def is_header_text(text: str) -> bool:
    return text.isascii() and text.isprintable() and text == text.strip()


def _text(value: Any) -> str:
    return value if isinstance(value, str) else _ENCODER.encode(value)
