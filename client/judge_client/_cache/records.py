"""What a cache hands to its callers."""

from typing import Literal

from attrs import frozen

from .. import _api, _content
from .._errors import InvalidResponseError
from .._files.bundle import Bundle
from .._version import Version
from ..models import Judge, LookupResponse

Source = Literal["server", "backup", "fallback"]


@frozen
class CacheEntry:
    """A response that every caller shares, so do not change it."""

    response: LookupResponse
    stale: bool
    """It is older than `ttl`, its last lookup has failed, or it is a saved copy."""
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
    source: Source | None
    """Where the entry came from. None if there is no entry, or the API has refused the judge."""
    age: float | None
    """Seconds since the server last confirmed the entry. None if that is not known."""
    error: Exception | None
    """What was wrong with the last lookup or its answer, or why refreshes have stopped."""
    served: Version | None = None
    """The version that `get` returns now. None if `get` would have to wait, or would raise."""
    broken: tuple[str, ...] = ()
    """The paths of the served entry's broken fields."""

    @property
    def healthy(self) -> bool:
        """Whether the entry is from the server, and there is no `error`."""
        return self.source == "server" and self.error is None


def version_of(entry: CacheEntry) -> Version | None:
    """Return the entry's version, or None if the server's numbers are not whole."""
    try:
        return Version.of(entry.judge)
    except InvalidResponseError:
        return None


def without_code_url(response: LookupResponse) -> LookupResponse:
    """Return a copy with no signed URL, since an entry outlives one."""
    document = _content.without_code_url(response.to_dict())
    return _api.parse_response(document, strict=False)


def has_changed(old: CacheEntry, new: CacheEntry) -> bool:
    """Whether `new` is another version, or has other settings. An unmasked secret counts."""
    if not _content.is_same_version(old.response, new.response):
        return True
    old_settings = _content.settings_of(old.response)
    return not _content.is_same(old_settings, _content.settings_of(new.response))
