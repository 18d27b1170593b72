"""The text that `judge-client get` prints.

It works on JSON, and shows a field that it has no line for by name. So a spec edit needs none here.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

Document = dict[str, Any]

_IN_THE_HEADING = (
    *("id", "name", "judge_type"),
    *("judge_major_version", "judge_minor_version", "is_latest", "is_production"),
    *("version_updated_at", "updated_by"),
)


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
    """Yield the lines that describe a response. `kind` is the name of the judge's class."""
    judge = document["judge"]
    rest = _without(judge, *_IN_THE_HEADING)  # Each section takes its own fields out of this.
    yield _filled("{name}", judge)
    yield from _fields(
        {
            "type": f"{kind.removesuffix('Judge')} judge ({_shown(judge.get('judge_type'))})",
            "id": judge.get("id"),
            "version": version_of(judge),
            "updated": last_edit(judge),
            "description": rest.pop("judge_description", None),
            "score_type": rest.pop("score_type", None),
        }
    )
    yield from _section("Definition", _definition(rest.pop("definition", None), kind))
    yield from _section("Outputs", _outputs(rest.pop("outputs", None)))

    online = {name: rest.pop(name) for name in judge if name.startswith(("online_", "session_"))}
    if online:
        yield from _section("Online evaluation", _online_evaluation(online))
    yield from _section("Actions", _actions(_object(rest.pop("action_config", None))))

    eligibility = _object(document.get("optimistic_eval_eligibility"))
    eligibility = {**eligibility, "enabled": rest.pop("optimistic_eval_enabled", None)}
    yield from _section("Optimistic evaluation eligibility", _fields(eligibility))

    editor = _without(judge.get("updated_by"), "user_id", "first_name", "last_name", "user_email")
    rest |= {f"updated_by.{name}": value for name, value in editor.items()}
    beside_the_judge = _without(document, "judge", "optimistic_eval_eligibility")
    yield from _section("Other fields", chain(_fields(rest), _fields(beside_the_judge)))


def _section(title: str, lines: Iterator[str]) -> list[str]:
    return ["", title, *(list(lines) or ["  none"])]


def _definition(definition: Any, kind: str) -> Iterator[str]:
    if kind == "UnknownJudge":
        yield "  not known to this client"
    elif isinstance(definition, dict):
        yield from _fields(definition)
    elif definition is not None:
        yield f"  {_shown(definition)}"


def _outputs(outputs: Any) -> Iterator[str]:
    for output in _objects(outputs):
        rest = _without(output, "behavior_id", "name", "description")
        yield _filled("  {name}: {description}", output) + _inline(rest)


def _online_evaluation(fields: Document) -> Iterator[str]:
    settings = {name.removeprefix("online_"): value for name, value in fields.items()}
    if settings.get("environment_names") == []:
        settings["environment_names"] = "all"
    return _fields(settings)


def _actions(config: Document) -> Iterator[str]:
    for position, group in enumerate(_objects(config.get("action_groups")), 1):
        yield from _action_group(group, position)
    yield from _fields(_without(config, "action_groups"))


def _action_group(group: Document, position: int) -> Iterator[str]:
    rest = _without(group, "id", "enabled")
    title = rest.pop("name", None) or f"Action group {position}"
    when = " ".join(map(_shown, _object(rest.pop("when", None)).values())) or "(no condition)"
    frequency = rest.pop("frequency", None)
    rate = _filled("{count} in {window_seconds} s", frequency)
    rate += _inline(_without(frequency, "count", "window_seconds"))
    cooldown = _shown(rest.pop("cooldown_seconds", "?"))
    where = _shown(rest.pop("environment_names", None) or "all environments")
    actions = _objects(rest.pop("actions", None))

    yield f"  {title}{_state(group)}{_inline(rest)}"
    yield f"    when {when}; {rate}; cooldown {cooldown} s; in {where}"
    for action in actions:
        details = _inline(_object(action.get("config")))
        details += _inline(_without(action, "id", "enabled", "type", "config"))
        yield f"    - {_shown(action.get('type'))}{_state(action)}{details}"


def _without(value: Any, *names: str) -> Document:
    return {name: item for name, item in _object(value).items() if name not in names}


def _inline(fields: Document) -> str:
    return "".join(f"  {name}={_shown(value)}" for name, value in fields.items())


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
