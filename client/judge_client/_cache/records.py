"""What a cache hands to its callers."""

from typing import Literal

from attrs import frozen

from .. import _api, _content
from .._files.bundle import Bundle
from .._version import Version
from ..models import Judge, LookupResponse


@frozen
class CacheEntry:
    """A response that every caller shares, so do not change it."""

    response: LookupResponse
    stale: bool
    """It is older than `ttl`, or comes from the fallback folder."""
    bundle: Bundle | None = None
    """The source of exactly this version, if it is a Code judge and the cache has `bundles`."""

    @property
    def judge(self) -> Judge:
        return self.response.judge


@frozen
class CacheStatus:
    """How one judge is doing in a cache."""

    project_id: str
    judge_id: str
    version: str | Version
    """As it was asked for, such as `"production"`."""
    source: Literal["server", "fallback"] | None
    """Where the entry came from. None if there is no entry, or the server has refused it."""
    age: float | None
    """Seconds since the entry came from the server."""
    error: Exception | None
    """That of the last lookup, or None if it succeeded."""

    @property
    def healthy(self) -> bool:
        """The entry is from the server and the last lookup succeeded, however long ago that was."""
        return self.source == "server" and self.error is None


def without_code_url(response: LookupResponse) -> LookupResponse:
    """An entry outlives a signed URL, so it never holds one."""
    document = _content.without_code_url(response.to_dict())
    return _api.parse_response(document, strict=False)


def has_changed(old: CacheEntry, new: CacheEntry) -> bool:
    """Whether `new` is another version, or has other settings. An unmasked secret counts."""
    if _content.number_of(old.judge) != _content.number_of(new.judge):
        return True
    old_settings = _content.settings_of(old.response)
    return not _content.is_same(old_settings, _content.settings_of(new.response))
