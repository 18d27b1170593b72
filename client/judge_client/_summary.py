"""The text that `judge-client get` prints. It works on JSON, so new fields show by themselves."""

import json
from collections.abc import Iterator
from typing import Any

Document = dict[str, Any]


def version_of(judge: Document) -> str:
    """Such as `2.10 (latest, production)`."""
    parts = judge["judge_major_version"], judge["judge_minor_version"]
    number = ".".join(str(part).removesuffix(".0") for part in parts)
    flags = ", ".join(flag for flag in ("latest", "production") if judge[f"is_{flag}"])
    return f"{number} ({flags})" if flags else number


def summary(document: Document, kind: str) -> Iterator[str]:
    """`kind` is the name of the judge's class."""
    judge, eligibility = document["judge"], document["optimistic_eval_eligibility"]
    editor = judge["updated_by"]
    by = " by {first_name} {last_name} <{user_email}>".format_map(editor) if editor else ""
    yield judge["name"]
    yield from _fields(
        {
            "type": f"{kind.removesuffix('Judge')} judge ({_shown(judge['judge_type'])})",
            "id": judge["id"],
            "version": version_of(judge),
            "updated": judge["version_updated_at"] + by,
            "description": judge["judge_description"],
            "score_type": judge["score_type"],
        }
    )
    definition = judge.get("definition") if kind != "UnknownJudge" else "not known to this client"
    groups = (judge.get("action_config") or {"action_groups": []})["action_groups"]
    online = {k: v for k, v in judge.items() if k.startswith(("online_", "session_"))}
    if online["online_environment_names"] == []:
        online["online_environment_names"] = "all"
    sections = {
        "Definition": _fields(definition) if isinstance(definition, dict) else _lines(definition),
        "Outputs": ("  {name}: {description}".format_map(output) for output in judge["outputs"]),
        "Online evaluation": _fields({k.removeprefix("online_"): v for k, v in online.items()}),
        "Actions": (line for item in enumerate(groups, 1) for line in _group(*item)),
        "Optimistic evaluation eligibility": _fields(
            {**eligibility, "enabled": judge["optimistic_eval_enabled"]}
        ),
    }
    for title, lines in sections.items():
        yield from ("", title, *(list(lines) or ["  none"]))


def _group(position: int, group: Document) -> Iterator[str]:
    yield f"  {group['name'] or f'Action group {position}'}{_state(group)}"
    when = " ".join(_shown(value) for value in group["when"].values())
    rate = "{count} in {window_seconds} s".format_map(group["frequency"])
    where = ", ".join(group["environment_names"]) or "all environments"
    yield f"    when {when}; {rate}; cooldown {group['cooldown_seconds']} s; in {where}"
    for action in group["actions"]:
        config = action.get("config")
        pairs = config.items() if isinstance(config, dict) else ()
        details = "".join(f"  {key}={_shown(value)}" for key, value in pairs)
        yield f"    - {_shown(action['type'])}{_state(action)}{details}"


def _state(item: Document) -> str:
    return "" if item.get("enabled", True) else " (disabled)"


def _fields(fields: Document) -> Iterator[str]:
    """A field a line, aligned. Nulls are left out."""
    fields = {key: value for key, value in fields.items() if value is not None}
    width = min(max(map(len, fields), default=0), 40)
    for key, value in fields.items():
        for number, line in enumerate(_shown(value).splitlines() or [""]):
            yield f"  {'' if number else key:{width}}  {line}".rstrip()


def _lines(value: Any) -> list[str]:
    return [] if value is None else [f"  {_shown(value)}"]


def _shown(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value) or "none"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
