"""What a version of a judge does, apart from which version it is."""

from typing import Any

from .models import Judge

_BOOKKEEPING = {
    "judge_version_id",
    "judge_major_version",
    "judge_minor_version",
    "is_latest",
    "is_production",
    "version_created_at",
    "version_updated_at",
    "updated_by",
}


def settings_of(judge: Judge) -> dict[str, Any]:
    fields = {key: value for key, value in judge.to_dict().items() if key not in _BOOKKEEPING}
    if isinstance(definition := fields.get("definition"), dict):
        fields["definition"] = {k: v for k, v in definition.items() if k not in ("id", "code_url")}
    fields.setdefault("action_config", None)  # Absent and null both mean no actions.
    return fields


def number_of(judge: Judge) -> tuple[float, float]:
    return judge.judge_major_version, judge.judge_minor_version


def without_code_url(document: dict[str, Any]) -> dict[str, Any]:
    """Changes a response's JSON in place. A server may send the signed URL unasked."""
    if isinstance(definition := document["judge"].get("definition"), dict):
        definition.pop("code_url", None)
    return document


def is_same(one: Any, other: Any) -> bool:
    """As JSON values: 1 is 1.0, but is not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)
