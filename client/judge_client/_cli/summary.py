"""The text that `judge-client get` prints.

It works on JSON, and shows every field by its name. So a spec edit needs none here.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .._content import number_text

Document = dict[str, Any]

_IN_THE_HEADING = (
    *("id", "name", "judge_type"),
    *("judge_major_version", "judge_minor_version", "is_latest", "is_production"),
    "version_updated_at",
)


def version_of(judge: Document) -> str:
    """Return a text such as `2.10 (latest, production)`."""
    number = number_text(judge)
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
    yield _filled("{name}", judge)
    yield f"  type         {kind.removesuffix('Judge')} judge ({_shown(judge.get('judge_type'))})"
    yield f"  id           {judge['id']}"
    yield f"  version      {version_of(judge)}"
    yield f"  updated      {last_edit(judge)}"
    yield ""
    yield from _outline({name: judge[name] for name in judge if name not in _IN_THE_HEADING})
    yield from _outline({name: document[name] for name in document if name != "judge"})


def _outline(fields: Document, indent: str = "") -> Iterator[str]:
    """Yield a line for each field, and indent what it holds. Nulls are left out."""
    for name, value in fields.items():
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            value = {f"#{number}": item for number, item in enumerate(value, 1)}
        if isinstance(value, dict) and value:
            yield f"{indent}{name}:"
            yield from _outline(value, indent + "  ")
        elif value is not None:
            first, *more = _shown(value).splitlines() or [""]
            yield f"{indent}{name}: {first}"
            yield from (f"{indent}  {line}" for line in more)


def _filled(template: str, fields: Any) -> str:
    """Fill in a template. A field that is absent or null shows as a question mark."""
    items = fields.items() if isinstance(fields, dict) else ()
    present = {key: value for key, value in items if value is not None}
    return template.format_map(defaultdict(lambda: "?", present))


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
