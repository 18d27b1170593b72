"""The text that `judge-client get` prints.

It works on JSON, so a new field shows by itself, and one that the spec drops is left out.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

Document = dict[str, Any]


def version_of(judge: Document) -> str:
    """Return a text such as `2.10 (latest, production)`."""
    parts = judge["judge_major_version"], judge["judge_minor_version"]
    number = ".".join(str(part).removesuffix(".0") for part in parts)
    flags = [flag for flag in ("latest", "production") if judge.get(f"is_{flag}") is True]
    return f"{number} ({', '.join(flags)})" if flags else number


def last_edit(judge: Document) -> str:
    """Say when the version was last edited, and by whom if the server tells."""
    text = _filled("{version_updated_at}", judge)
    if editor := judge.get("updated_by"):
        text += _filled(" by {first_name} {last_name} <{user_email}>", editor)
    return text


def summary(document: Document, kind: str) -> Iterator[str]:
    """`kind` is the name of the judge's class."""
    judge = document["judge"]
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
    yield from _section("Definition", _definition(judge, kind))
    yield from _section("Outputs", _outputs(judge))
    yield from _section("Online evaluation", _online_evaluation(judge))
    yield from _section("Actions", _actions(judge))
    eligibility = _object(document.get("optimistic_eval_eligibility"))
    eligibility = {**eligibility, "enabled": judge.get("optimistic_eval_enabled")}
    yield from _section("Optimistic evaluation eligibility", _fields(eligibility))


def _section(title: str, lines: Iterator[str]) -> list[str]:
    return ["", title, *(list(lines) or ["  none"])]


def _definition(judge: Document, kind: str) -> Iterator[str]:
    definition = judge.get("definition")
    if kind == "UnknownJudge":
        yield "  not known to this client"
    elif isinstance(definition, dict):
        yield from _fields(definition)
    elif definition is not None:
        yield f"  {_shown(definition)}"


def _outputs(judge: Document) -> Iterator[str]:
    for output in _objects(judge.get("outputs")):
        yield _filled("  {name}: {description}", output)


def _online_evaluation(judge: Document) -> Iterator[str]:
    settings = {}
    for name, value in judge.items():
        if name.startswith(("online_", "session_")):
            settings[name.removeprefix("online_")] = value
    if settings.get("environment_names") == []:
        settings["environment_names"] = "all"
    return _fields(settings)


def _actions(judge: Document) -> Iterator[str]:
    groups = _objects(_object(judge.get("action_config")).get("action_groups"))
    for position, group in enumerate(groups, 1):
        yield f"  {group.get('name') or f'Action group {position}'}{_state(group)}"
        when = " ".join(map(_shown, _object(group.get("when")).values())) or "(no condition)"
        rate = _filled("{count} in {window_seconds} s", group.get("frequency"))
        cooldown = _filled("cooldown {cooldown_seconds} s", group)
        where = _shown(group.get("environment_names") or "all environments")
        yield f"    when {when}; {rate}; {cooldown}; in {where}"
        for action in _objects(group.get("actions")):
            config = _object(action.get("config"))
            details = "".join(f"  {key}={_shown(value)}" for key, value in config.items())
            yield f"    - {_shown(action.get('type'))}{_state(action)}{details}"


def _object(value: Any) -> Document:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[Document]:
    return list(map(_object, value)) if isinstance(value, list) else []


def _filled(template: str, fields: Any) -> str:
    """Fill in a template. A field that is absent or null shows as a question mark."""
    present = {key: value for key, value in _object(fields).items() if value is not None}
    return template.format_map(defaultdict(lambda: "?", present))


def _state(item: Document) -> str:
    return "" if item.get("enabled", True) else " (disabled)"


def _fields(fields: Document) -> Iterator[str]:
    """Give each field a line, with the values aligned. Nulls are left out."""
    fields = {key: value for key, value in fields.items() if value is not None}
    width = min(max(map(len, fields), default=0), 40)
    for key, value in fields.items():
        first, *more = _shown(value).splitlines() or [""]
        yield f"  {key:{width}}  {first}".rstrip()
        for line in more:
            yield f"  {'':{width}}  {line}".rstrip()


def _shown(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value) or "none"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
