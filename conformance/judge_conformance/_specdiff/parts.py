"""Compares a parameter, a header or a body, which the client either sends or receives."""

import re
from collections.abc import Iterator

from .._openapi import SpecNode, serialization_of
from .changes import Change, short_digest
from .normalize import NormalForm
from .option import Conjunction
from .traversal import Traversal


def compare_part(
    path: str, old: SpecNode | None, new: SpecNode | None, schemas: Traversal
) -> Iterator[Change]:
    """The schemas of the two are added to the traversal, to be compared later."""
    if old is not None and new is not None:
        yield from _requirement(path, old, new, schemas.sides.is_request)
        yield from compare_deprecation(path, old, new)
        yield from _serializations(path, old, new)
        yield from _media_types(path, old, new, schemas)
        if _schema(old) or _schema(new):
            schemas.add(path, _schema(old), _schema(new))
    elif old is not None:
        yield Change("breaking", path, "is gone")
    elif new is not None:
        is_required = bool(new.get("required"))
        breaks = is_required and schemas.sides.is_request
        text = f"is new and {'required' if is_required else 'optional'}"
        digest = fingerprint(new, schemas.sides.new.form)
        yield Change("breaking" if breaks else "safe", path, text, digest)


def compare_deprecation(path: str, old: SpecNode, new: SpecNode) -> Iterator[Change]:
    is_deprecated = bool(new.get("deprecated"))
    if is_deprecated != bool(old.get("deprecated")):
        yield Change("safe", path, "now deprecated" if is_deprecated else "no longer deprecated")


def fingerprint(part: SpecNode, form: NormalForm) -> str:
    """Return a digest of all that `compare_part` looks at."""
    contents = {name: fingerprint(each, form) for name, each in _contents(part).items()}
    flags = bool(part.get("required")), bool(part.get("deprecated"))
    schema = form.fingerprint(form.options(_schema(part)))
    return short_digest([flags, serialization_of(part), part.get("encoding"), schema, contents])


def _requirement(path: str, old: SpecNode, new: SpecNode, is_request: bool) -> Iterator[Change]:
    is_required = bool(new.get("required"))
    if is_required == bool(old.get("required")):
        return
    if is_required:
        yield Change("breaking" if is_request else "safe", path, "now required")
    else:
        yield Change("safe" if is_request else "breaking", path, "no longer required")


def _serializations(path: str, old: SpecNode, new: SpecNode) -> Iterator[Change]:
    before, after = serialization_of(old), serialization_of(new)
    for keyword in before:
        if before[keyword] != after[keyword]:
            text = f"{keyword} was {before[keyword]}, is now {after[keyword]}"
            yield Change("unjudged", path, text)


def _media_types(path: str, old: SpecNode, new: SpecNode, schemas: Traversal) -> Iterator[Change]:
    before, after = _contents(old), _contents(new)
    for name in before | after:
        if name not in after:
            yield Change("breaking", path, f"is no longer {name}")
            continue
        if name not in before:
            digest = fingerprint(after[name], schemas.sides.new.form)
            yield Change("safe", path, f"can now be {name}", digest)
            continue
        encoding = after[name].get("encoding")
        if encoding != before[name].get("encoding"):
            text = f"the encoding of {name} changed"
            yield Change("unjudged", path, text, short_digest(encoding))
        # Without its name, a change that was accepted in one media type would cover the others.
        is_usual = len(before) == 1 or name == "application/json"
        own_path = path if is_usual else f"{path}({name})"
        schemas.add(own_path, _schema(before[name]), _schema(after[name]))


def _contents(part: SpecNode) -> dict[str, SpecNode]:
    """Return what a part says of each media type, by that type's plainest spelling."""
    contents: dict[str, SpecNode] = {}
    # Of two spellings of one type, the shorter gets the plain name and the other keeps its own.
    for written in sorted(part.get("content", {}), key=lambda name: (len(name), name)):
        name = _plain_media_type(written)
        contents[written if name in contents else name] = part["content"][written]
    return contents


def _plain_media_type(written: str) -> str:
    """Return a media type in lower case, with its parameters in order. UTF-8 goes unsaid."""
    media_type, *parameters = re.sub(r'[\s"]', "", written.lower()).split(";")
    said = set(parameters) - {"", "charset=utf-8", "charset=utf8"}
    return "; ".join([media_type, *sorted(said)])


def _schema(holder: SpecNode) -> Conjunction:
    return (holder["schema"],) if "schema" in holder else ()
