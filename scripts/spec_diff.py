"""Say what changed in meaning between two OpenAPI files, and whether that breaks a client.

Only the operations of the smaller file are compared, so the other can be the vendor's whole spec.
Exit status: 0 nothing breaks, 1 a change is breaking or cannot be judged, 2 could not run.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from _changes import Change, Comparison
from _common import CannotRun, Schema, follow, load_spec, run
from _meaning import Meaning

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_PLACEHOLDER = re.compile(r"\{([^}]*)\}")


class Operation:
    """One operation, with what it inherits and what it refers to filled in."""

    def __init__(self, spec: Schema, path: str, method: str) -> None:
        self.spec, self.path, self.name = spec, path, f"{method.upper()} {path}"
        self._item = self.resolved(spec["paths"][path])
        self.own: Schema = self._item[method]

    def resolved(self, node: Any) -> Any:
        return self.resolved(follow(self.spec, node["$ref"])) if "$ref" in node else node

    def parameters(self) -> dict[tuple[str, object], Schema]:
        """By place and name. A path parameter goes by its position, since its name is not sent."""
        listed = map(
            self.resolved, self._item.get("parameters", []) + self.own.get("parameters", [])
        )
        places = {name: place for place, name in enumerate(_PLACEHOLDER.findall(self.path))}
        keys: dict[str, Callable[[str], object]] = {"path": places.get, "header": str.lower}
        return {(p["in"], keys.get(p["in"], str)(p["name"])): p for p in listed}

    def credentials(self) -> set[frozenset[str]]:
        """Each set of credentials that is enough, by how it is sent."""
        schemes = self.spec.get("components", {}).get("securitySchemes", {})

        def sent(name: str) -> str:
            scheme = self.resolved(schemes[name])
            if scheme["type"] == "apiKey":
                return f"{scheme['in']} {scheme['name'].lower()}"
            return str(scheme.get("scheme", scheme["type"])).lower()

        choices = self.own.get("security", self.spec.get("security")) or [{}]
        return {frozenset(map(sent, choice)) for choice in choices}

    def body(self) -> Any:
        return self.resolved(self.own["requestBody"]) if "requestBody" in self.own else None

    def responses(self) -> Schema:
        return {str(k).upper(): self.resolved(v) for k, v in self.own.get("responses", {}).items()}

    def servers(self) -> list[str]:
        servers = self.own.get("servers") or self._item.get("servers") or self.spec.get("servers")
        return [server["url"].rstrip("/") for server in servers or ()]


def operations(spec: Schema) -> dict[str, Operation]:
    return {
        f"{method} {_PLACEHOLDER.sub('{}', path)}": Operation(spec, path, method)
        for path, item in spec.get("paths", {}).items()
        for method in _METHODS
        if method in (follow(spec, item["$ref"]) if "$ref" in item else item)
    }


def compare(old_spec: Schema, new_spec: Schema) -> Iterator[Change]:
    before, after = operations(old_spec), operations(new_spec)
    if not before:
        raise CannotRun("the old file has no operation to compare")
    meanings = Meaning(old_spec), Meaning(new_spec)
    sending, receiving = Comparison(*meanings, request=True), Comparison(*meanings, request=False)
    shared = before.keys() & after.keys()
    for key in before if len(before) <= len(after) or not shared else after:
        if key not in after:
            yield Change("breaking", before[key].name, "the operation is gone")
        elif key not in before:
            yield Change("safe", after[key].name, "new operation")
        else:
            old, new = before[key], after[key]
            prefix = f"{old.name} " if len(shared) > 1 else ""
            for changes in (
                _access(old, new),
                _request(old, new, sending),
                _responses(old, new, receiving),
            ):
                yield from (change.under(prefix) for change in changes)


def _access(old: Operation, new: Operation) -> Iterator[Change]:
    before, after = old.credentials(), new.credentials()
    if before != after:
        still_enough = all(any(needed <= sent for needed in after) for sent in before)
        was, now = (
            " or ".join(sorted(" + ".join(sorted(c)) or "nothing" for c in side))
            for side in (before, after)
        )
        yield Change("safe" if still_enough else "breaking", "security", f"was {was}, is now {now}")
    for url in old.servers() if new.servers() else ():
        if url not in new.servers():
            yield Change("breaking", "servers", f"{url} is gone")


def _request(old: Operation, new: Operation, sending: Comparison) -> Iterator[Change]:
    before, after = old.parameters(), new.parameters()
    for key, parameter in (after | before).items():
        path = f"request.{key[0]}.{parameter['name']}"
        yield from _part(path, before.get(key), after.get(key), sending)
    yield from _part("request.body", old.body(), new.body(), sending)


def _responses(old: Operation, new: Operation, receiving: Comparison) -> Iterator[Change]:
    before, after = old.responses(), new.responses()
    for text, statuses in ("no longer", before.keys() - after), ("newly", after.keys() - before):
        # The client reads any error status, but takes only the successes that it knows.
        for success in True, False:
            if listed := sorted(s for s in statuses if s.startswith("2") == success):
                line = f"{text} described: {', '.join(listed)}"
                yield Change("breaking" if success else "safe", "responses", line)
    for status in (status for status in before if status in after):
        path = f"response.{status}"
        yield from _part(path, before[status], after[status], receiving)
        ours, theirs = (
            {
                name.lower(): o.resolved(header)
                for name, header in side[status].get("headers", {}).items()
            }
            for o, side in ((old, before), (new, after))
        )
        for name in ours | theirs:
            yield from _part(f"{path}.header.{name}", ours.get(name), theirs.get(name), receiving)


def _part(
    path: str, old: Schema | None, new: Schema | None, comparison: Comparison
) -> Iterator[Change]:
    """A parameter, a header or a body, which the client either sends or receives."""
    if old is None or new is None:
        if old is not None:
            yield Change("breaking", path, "is gone")
        elif new is not None:
            needed = new.get("required")
            text = f"is new and {'required' if needed else 'optional'}"
            yield Change("breaking" if needed and comparison.request else "safe", path, text)
        return
    if (needed := bool(new.get("required"))) != bool(old.get("required")):
        text = "now required" if needed else "no longer required"
        yield Change("breaking" if needed == comparison.request else "safe", path, text)
    for key in "style", "explode", "allowReserved", "allowEmptyValue":
        if old.get(key) != new.get(key):
            yield Change(
                "unjudged", path, f"the keyword {key} changed, and its effect is not known here"
            )
    before, after = (
        {k.partition(";")[0].lower(): v for k, v in p.get("content", {}).items()}
        for p in (old, new)
    )
    for media_type in before | after:
        if media_type not in after:
            yield Change("breaking", path, f"is no longer {media_type}")
        elif media_type not in before:
            yield Change("safe", path, f"can now be {media_type}")
    for pair in (old, new), *((before[key], after[key]) for key in before if key in after):
        schemas = ((holder["schema"],) if "schema" in holder else () for holder in pair)
        yield from (change.under(path) for change in comparison.schemas(*schemas))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, metavar="OLD", help="a YAML or JSON file")
    parser.add_argument("new", type=Path, metavar="NEW", help="a YAML or JSON file")
    args = parser.parse_args()
    specs = load_spec(args.old), load_spec(args.new)
    try:
        changes = list(dict.fromkeys(compare(*specs)))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CannotRun(f"one of the files is not valid OpenAPI: {error!r}") from None
    for verdict, path, text in sorted(changes, key=lambda change: change.verdict == "safe"):
        line = f"{verdict:9} {path}: {text}"
        print("".join(char if char.isprintable() else ascii(char)[1:-1] for char in line))
    if not changes:
        print("no change in meaning")
    return int(any(change.verdict != "safe" for change in changes))


if __name__ == "__main__":
    run(main)
