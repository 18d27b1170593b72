"""The text that `judge-client get` prints.

It works on JSON, so a new field shows by itself, and one that the spec drops is left out.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

Document = dict[str, Any]


def version_of(judge: Document) -> str:
    """Such as `2.10 (latest, production)`."""
    parts = judge["judge_major_version"], judge["judge_minor_version"]
    number = ".".join(str(part).removesuffix(".0") for part in parts)
    flags = ", ".join(flag for flag in ("latest", "production") if judge.get(f"is_{flag}"))
    return f"{number} ({flags})" if flags else number


def last_edit(judge: Document) -> str:
    """When, and by whom if the server says."""
    editor = judge.get("updated_by")
    by = _filled(" by {first_name} {last_name} <{user_email}>", editor) if editor else ""
    return _filled("{version_updated_at}", judge) + by


def summary(document: Document, kind: str) -> Iterator[str]:
    """`kind` is the name of the judge's class."""
    judge, eligibility = document["judge"], _object(document.get("optimistic_eval_eligibility"))
    yield _filled("{name}", judge)
    yield from _fields(
        {
            "type": f"{kind.removesuffix('Judge')} judge ({_shown(judge.get('judge_type'))})",
            "id": judge.get("id"),
            "version": version_of(judge),
            "updated": last_edit(judge),
            "description": judge.get("judge_description"),
            "score_type": judge.get("score_type"),
        }
    )
    definition = judge.get("definition") if kind != "UnknownJudge" else "not known to this client"
    groups = _objects(_object(judge.get("action_config")).get("action_groups"))
    online = {k: v for k, v in judge.items() if k.startswith(("online_", "session_"))}
    if online.get("online_environment_names") == []:
        online["online_environment_names"] = "all"
    sections = {
        "Definition": _fields(definition) if isinstance(definition, dict) else _lines(definition),
        "Outputs": (_filled("  {name}: {description}", o) for o in _objects(judge.get("outputs"))),
        "Online evaluation": _fields({k.removeprefix("online_"): v for k, v in online.items()}),
        "Actions": (line for item in enumerate(groups, 1) for line in _group(*item)),
        "Optimistic evaluation eligibility": _fields(
            {**eligibility, "enabled": judge.get("optimistic_eval_enabled")}
        ),
    }
    for title, lines in sections.items():
        yield from ("", title, *(list(lines) or ["  none"]))


def _group(position: int, group: Document) -> Iterator[str]:
    yield f"  {group.get('name') or f'Action group {position}'}{_state(group)}"
    when = " ".join(map(_shown, _object(group.get("when")).values())) or "(no condition)"
    rate = _filled("{count} in {window_seconds} s", group.get("frequency"))
    where = _shown(group.get("environment_names") or "all environments")
    yield f"    when {when}; {rate}; {_filled('cooldown {cooldown_seconds} s', group)}; in {where}"
    for action in _objects(group.get("actions")):
        pairs = _object(action.get("config")).items()
        details = "".join(f"  {key}={_shown(value)}" for key, value in pairs)
        yield f"    - {_shown(action.get('type'))}{_state(action)}{details}"


def _object(value: Any) -> Document:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[Document]:
    return list(map(_object, value)) if isinstance(value, list) else []


def _filled(template: str, fields: Any) -> str:
    return template.format_map(defaultdict(lambda: "?", _object(fields)))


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
