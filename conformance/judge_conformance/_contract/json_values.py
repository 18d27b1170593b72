"""Reading JSON strictly, and naming places inside it."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

MAX_DEPTH = 200
REPEATED_KEY = "an object has the same key twice"

Steps = Sequence[str | int]

_SURROGATE = re.compile("[\ud800-\udfff]")
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}


class Parsed(NamedTuple):
    """`errors` are the ways in which the text is not strict JSON. `value` is a lenient reading."""

    value: Any
    errors: list[str]
    readable: bool


def parse(data: bytes) -> Parsed:
    """Read JSON, and note what Python's parser accepts although JSON does not allow it."""
    errors: dict[str, None] = {}  # A set that keeps its order.

    def constant(name: str) -> float:
        errors[f"it holds {name}, which JSON does not allow"] = None
        return float(name)

    def fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        unique = dict(pairs)
        if len(unique) < len(pairs):
            errors[REPEATED_KEY] = None
        return unique

    try:
        value = json.loads(data, parse_constant=constant, object_pairs_hook=fields)
        if all(len(steps) <= MAX_DEPTH for steps, _ in walk_json(value)):
            return Parsed(_without_surrogates(value), list(errors), True)
    except RecursionError:
        pass  # Too deep even for the parser.
    except ValueError as error:
        return Parsed(None, [f"it is not JSON: {error}"], False)
    return Parsed(None, [f"it is nested more than {MAX_DEPTH} deep"], False)


def _without_surrogates(value: Any) -> Any:
    """Replace each half of a surrogate pair. JSON allows one, but the validator does not."""
    text, count = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(text) if count else value


def walk_json(value: Any) -> Iterator[tuple[Steps, Any]]:
    """Yield every value in a document with its path, parents first.

    One list is reused for all the paths, so copy a path to keep it. That, and having no recursion,
    makes the time linear in the document's size however deep it is.
    """
    steps: list[str | int] = []
    yield steps, value
    unvisited = [_children(value)]  # One iterator for each level down to the current value.
    while unvisited:
        next_child = next(unvisited[-1], None)
        if next_child is None:
            unvisited.pop()
            del steps[-1:]  # The root has no step.
            continue
        step, child = next_child
        steps.append(step)
        yield steps, child
        if isinstance(child, dict | list):
            unvisited.append(_children(child))
        else:
            steps.pop()


def _children(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        return iter(value.items())
    return enumerate(value if isinstance(value, list) else ())


def format_path(steps: Steps) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return text.removeprefix(".") or "the document"


def steps_of(path: str) -> Steps:
    """Return the steps of a path that `format_path` could have written."""
    matches = re.findall(r"\[(\d+)\]|([^.\[]+)", path)
    return [name or int(index) for index, name in matches]


def generic_path(steps: Steps) -> str:
    """Return a path that stands for every item of its lists, such as `judge.outputs[].name`."""
    return generic_path_of(format_path(steps))


def generic_path_of(path: str) -> str:
    return re.sub(r"\[\d+\]", "[]", path)


def describe_type(value: Any) -> str:
    """Return a value's JSON type as it stands in a sentence: "null", "a string", "an array"."""
    kind = json_type(value)
    if kind == "null":
        return kind
    return f"an {kind}" if kind in ("array", "object") else f"a {kind}"


def json_type(value: Any) -> str:
    return _TYPES.get(type(value), "number")
