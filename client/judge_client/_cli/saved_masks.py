"""Keeps what a saved file masks out of a command's output, even if it is no longer a secret."""

from collections.abc import Iterator
from typing import Any

from .. import _api
from .._differences import outwards, without_indexes
from ..models import UNSET

WITHHELD = "(masked)"
PROMPT = "definition.prompt"


class SavedMasks:
    """The places of the masks in a judge's settings. They have no indexes, as items may move."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._paths = set(map(without_indexes, _paths_of_masks(settings)))
        self._holders = {holder for path in self._paths for holder in outwards(path)}

    def withhold(self, value: Any, path: str) -> Any:
        """Return another version's value, without what stands in the place of these masks."""
        if isinstance(value, dict):
            return {key: self.withhold(item, f"{path}.{key}") for key, item in value.items()}
        if isinstance(value, list):
            return [self.withhold(item, path) for item in value]
        if value is None or value is UNSET or _api.is_mask(str(value)):
            return value
        # The server may also have taken the value out of an object, or wrapped it in one.
        if without_indexes(path) in self._holders or self._paths & outwards(path):
            return WITHHELD
        return value


def _paths_of_masks(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths_of_masks(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from _paths_of_masks(item, path)
    elif isinstance(value, str):
        is_masked_in_part = path != PROMPT and _api.has_mask_inside(value)  # It may speak of masks.
        if is_masked_in_part or _api.is_mask(value, path):
            yield path
