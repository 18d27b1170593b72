# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""A model as it is shown, compared, or served from a saved file, by the spec's marks."""

import json
from collections.abc import Mapping
from typing import Any, NoReturn

from .errors import DecodeError, located
from .masking import has_mask_inside, is_mask, masked_by_name, masked_secret, masked_unmarked
from .recognition import HOLDS_SECRETS, Place, Secrecy
from .types import UNSET, BrokenField, JsonObject, Steps, models_in, to_json

_SCALARS = {str, int, float, bool, type(None)}
_LACKING = "the saved copy lacks this value, which was masked when the copy was saved"


def to_masked_json(value: Any, api_key: str = "") -> Any:
    """Return the JSON of a model, with a mask in the place of each secret.

    `api_key` is the caller's own, which a server may have put in a field that has no mark.
    """
    return _masked(value, Place(), api_key)


def _masked(value: Any, place: Place, api_key: str, unmarked: Place | None = None) -> Any:
    """Return the masked JSON of a value that the spec describes.

    `unmarked` is the place of the field that holds the value, if that field's texts have no mark.
    """
    if isinstance(value, JsonObject):
        present = {key: item for key, item in value._fields().items() if item is not UNSET}
        return {
            key: _masked_field(value, key, item, place, api_key) for key, item in present.items()
        }
    if isinstance(value, list):
        return [_masked(item, place, api_key, unmarked) for item in value]
    if isinstance(value, dict):
        return {
            key: _masked(item, place.field(key), api_key, unmarked) for key, item in value.items()
        }
    if unmarked and isinstance(value, str):
        return masked_unmarked(value, place, unmarked.needs_a_mark, api_key)
    return value


def _masked_field(model: JsonObject, key: str, value: Any, outer: Place, api_key: str) -> Any:
    marks = _marks(model, key)
    if mask := marks.get("mask"):
        return masked_secret(to_json(value), is_url=mask == "url")
    is_broken = key in (model._broken or ())
    is_listed = key in model._attributes()
    if is_listed and not is_broken and type(value) in _SCALARS and "unmarked" not in marks:
        return value  # Most fields are like this, and need no look at their names.
    place = outer.field(key)
    if is_broken and key in HOLDS_SECRETS and place.secrecy < Secrecy.ALL_TEXTS:
        # Such as a webhook's whole `config`, sent as one string. No name marks the secret in it.
        return masked_secret(value)
    is_described = is_listed or model._describes_other_fields
    if is_described and not is_broken:
        return _masked(value, place, api_key, place if _is_unmarked(model, key) else None)
    # A reader needs an unknown variant's id to tell which one it is.
    is_variants_id = key == "id" and isinstance(value, str) and _is_unknown_variant(model)
    if is_variants_id and place.secrecy is Secrecy.ALL_TEXTS:
        place = Place(key)
    return masked_by_name(to_json(value), place, api_key)


def _is_unmarked(model: JsonObject, key: str) -> bool:
    """Return whether a described field may hold a text that has no `x-sensitive` mark."""
    if key in model._attributes():
        return "unmarked" in _marks(model, key)
    return model._other_fields_are_unmarked


def _is_unknown_variant(model: JsonObject) -> bool:
    return type(model).__name__.startswith("Unknown")


def to_comparable_json(value: Any, with_identity: bool = True) -> Any:
    """Return the JSON of a model, spelled so that two which mean the same are equal.

    A set is sorted, and an optional field that holds the only value that it can have is left out.
    So are the fields that only say which version this is, unless `with_identity`.
    """
    if isinstance(value, list):
        return [to_comparable_json(item, with_identity) for item in value]
    if isinstance(value, dict):
        return {key: to_comparable_json(item, with_identity) for key, item in value.items()}
    if not isinstance(value, JsonObject):
        return value
    document = {}
    for key, item in value._fields().items():
        marks = _marks(value, key)
        is_implied = item == marks.get("only_value", UNSET) and key not in (value._broken or ())
        if item is UNSET or is_implied or (marks.get("identifies_version") and not with_identity):
            continue
        document[key] = to_comparable_json(item, with_identity)
        if marks.get("unordered") and isinstance(item, list):
            document[key].sort(key=_place_in_a_set)
    return document


def sort_sets(root: JsonObject) -> None:
    """Sort, in place, each list in a model whose order means nothing."""
    for _, model in models_in(root):
        for key, item in model._fields().items():
            if isinstance(item, list) and _marks(model, key).get("unordered"):
                item.sort(key=_place_in_a_set)


def _place_in_a_set(member: Any) -> str:
    return json.dumps(to_json(member), sort_keys=True)


def withhold_masks(root: JsonObject) -> None:
    """Make each field that holds a mask a broken one, so that reading it raises `DecodeError`."""
    for steps, model in list(models_in(root)):
        values = model._fields()
        for key, attribute in model._attributes().items():
            if not _holds_a_mask(
                values[key], key, is_described=True, in_part=_is_unmarked(model, key)
            ):
                continue
            if key not in (model._broken or ()):
                delattr(model, attribute.name)
            model._set_broken({key: BrokenField(_lacking(*steps, key), UNSET)})
        if model._unknown:
            model._unknown = _without_masks(model._unknown, steps)
    root._set_broken({})  # Tells `broken_fields` that it is worth looking.


class _SavedFields(dict[str, Any]):
    """Fields that the spec lacks, from a saved file. Asking for a masked one raises."""

    masked: dict[str, DecodeError]

    def __missing__(self, key: str) -> NoReturn:
        raise located(self.masked[key])  # For any other key, this is the usual `KeyError`.

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key in self or key in self.masked else default


def _without_masks(value: Any, steps: Steps) -> Any:
    if isinstance(value, list):
        return [_without_masks(item, (*steps, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    fields = _SavedFields()
    fields.masked = {}
    for key, item in value.items():
        if _holds_a_mask(item, key, is_described=False, in_part=True):
            fields.masked[key] = _lacking(*steps, key)
        else:
            fields[key] = _without_masks(item, (*steps, key))
    return fields


def _holds_a_mask(value: Any, name: str, is_described: bool, in_part: bool) -> bool:
    """Return whether a field must be withheld whole. An inner object may withhold its own.

    `in_part` says that a part of a text may have been masked. That is never so in a prompt, which
    may well speak of masks.
    """
    if isinstance(value, list):
        return any(_holds_a_mask(item, name, is_described, in_part) for item in value)
    if isinstance(value, dict) and is_described:
        return any(_holds_a_mask(item, key, is_described, in_part) for key, item in value.items())
    if not isinstance(value, str):
        return False
    return is_mask(value, name) or (in_part and has_mask_inside(value))


def _lacking(*steps: str | int) -> DecodeError:
    return located(DecodeError(_LACKING), *steps)


def _marks(model: JsonObject, key: str) -> Mapping[str, Any]:
    attribute = model._attributes().get(key)
    return attribute.metadata if attribute else {}
