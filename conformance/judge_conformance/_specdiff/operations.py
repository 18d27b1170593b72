"""Compares the operations of two specs: their access, parameters, bodies and statuses."""

import re
from collections.abc import Callable, Iterator

from .._errors import CannotRun
from .changes import Change
from .loading import Schema, resolved
from .normalize import NormalForm
from .schemas import Comparison
from .structure import Checker

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_PLACEHOLDER = re.compile(r"\{([^}]*)\}")


class Spec:
    def __init__(self, document: Schema, file: str) -> None:
        self.document, self.file = document, file
        self.checker = Checker(document, file)
        paths = document.get("paths", {})
        self.checker.check(paths, "list of paths", "paths")
        self.operations: dict[str, Operation] = {}
        for path in (path for path in paths if not path.startswith("x-")):
            self.checker.check(paths[path], "path", path)
            for method in _METHODS:
                if method in resolved(document, paths[path]):
                    key = f"{method} {_PLACEHOLDER.sub('{}', path)}"
                    self.operations[key] = Operation(self, path, method)


class Operation:
    """One operation, with what it inherits and what it refers to filled in."""

    def __init__(self, spec: Spec, path: str, method: str) -> None:
        self.name = f"{method.upper()} {path}"
        self._spec, self._document, self._path = spec, spec.document, path
        self._item = self.resolved(spec.document["paths"][path])
        self.own: Schema = self._item[method]

    def check(self) -> None:
        for node, place in (self.own, self.name), (self._item, self._path), (self._document, "#"):
            self._spec.checker.check(node, "operation", place)

    def resolved(self, node: Schema) -> Schema:
        return resolved(self._document, node)

    def parameters(self) -> dict[tuple[str, object], Schema]:
        """By place and name. A path parameter goes by its position, since its name is not sent."""
        listed = map(
            self.resolved, self._item.get("parameters", []) + self.own.get("parameters", [])
        )
        places = {name: place for place, name in enumerate(_PLACEHOLDER.findall(self._path))}
        keys: dict[str, Callable[[str], object]] = {"path": places.get, "header": str.lower}
        return {(p["in"], keys.get(p["in"], str)(p["name"])): p for p in listed}

    def credentials(self) -> set[frozenset[str]]:
        """Each set of credentials that is enough, by how it is sent and with its scopes."""
        schemes = self._document.get("components", {}).get("securitySchemes", {})

        def sent(name: str, scopes: list[str]) -> list[str]:
            self._spec.checker.check(schemes.get(name), "scheme", f"securitySchemes/{name}")
            scheme = self.resolved(schemes[name])
            how = str(scheme.get("scheme", scheme["type"]))
            if scheme["type"] == "apiKey":
                how = f"{scheme.get('in')} {scheme.get('name')}"
            return [how.lower(), *(f"scope {scope}" for scope in scopes or ())]

        choices = self.own.get("security", self._document.get("security")) or [{}]
        return {frozenset(each for item in c.items() for each in sent(*item)) for c in choices}

    def body(self) -> Schema | None:
        return self.resolved(self.own["requestBody"]) if "requestBody" in self.own else None

    def responses(self) -> Schema:
        described = self.own.get("responses", {}).items()
        return {k.upper(): self.resolved(v) for k, v in described if not k.startswith("x-")}

    def headers(self, status: str) -> Schema:
        described = self.responses()[status].get("headers", {}).items()
        return {name.lower(): self.resolved(header) for name, header in described}

    def servers(self) -> set[str]:
        holders = self.own, self._item, self._document
        servers: list[Schema] = next(
            (each["servers"] for each in holders if each.get("servers")), []
        )
        return set(map(server_url, servers))


def server_url(server: Schema) -> str:
    """With the defaults of its variables filled in."""
    defaults = {
        name: str(each.get("default")) for name, each in server.get("variables", {}).items()
    }
    return _PLACEHOLDER.sub(lambda name: defaults.get(name[1], name[0]), server["url"]).rstrip("/")


def compare(old: Spec, new: Spec, get_judge: str) -> list[Change]:
    """If either spec has Get judge alone, the other's further operations do not count."""
    before, after = old.operations, new.operations
    if not before:
        raise CannotRun(f"{old.file} has no operation to compare")
    is_ours_alone = get_judge in before and [get_judge] in (list(before), list(after))
    keys = [get_judge] if is_ours_alone else list(before | after)
    forms = NormalForm(old.document), NormalForm(new.document)
    sending, receiving = Comparison(*forms, request=True), Comparison(*forms, request=False)
    changes: list[Change] = []
    for key in keys:
        for operations in before, after:
            if key in operations:
                operations[key].check()
        if key not in after:
            changes.append(Change("breaking", before[key].name, "the operation is gone"))
        elif key not in before:
            changes.append(Change("safe", after[key].name, "new operation"))
        else:
            prefix = f"{before[key].name} " if len(keys) > 1 else ""
            changes += _access(prefix, before[key], after[key])
            changes += _request(prefix, before[key], after[key], sending)
            changes += _responses(prefix, before[key], after[key], receiving)
    return list(dict.fromkeys([*changes, *sending.changes(), *receiving.changes()]))


def _access(prefix: str, old: Operation, new: Operation) -> Iterator[Change]:
    yield from _deprecation(old.name, old.own, new.own)
    before, after = old.credentials(), new.credentials()
    if before != after:
        still_enough = all(any(needed <= sent for needed in after) for sent in before)
        was, now = (
            " or ".join(sorted(" + ".join(sorted(c)) or "nothing" for c in side))
            for side in (before, after)
        )
        text = f"was {was}, is now {now}"
        yield Change("safe" if still_enough else "breaking", f"{prefix}security", text)
    ours, theirs = old.servers(), new.servers()
    if ours and theirs and ours != theirs:  # A file that names no server says nothing of them.
        text = "was {}, is now {}".format(*(" or ".join(sorted(each)) for each in (ours, theirs)))
        yield Change("safe" if ours < theirs else "breaking", f"{prefix}servers", text)
    if old.own.get("callbacks") != new.own.get("callbacks"):
        yield Change("unjudged", f"{prefix}callbacks", "changed, and the effect is not known here")


def _request(prefix: str, old: Operation, new: Operation, sending: Comparison) -> Iterator[Change]:
    before, after = old.parameters(), new.parameters()
    for key, parameter in (after | before).items():
        path = f"{prefix}request.{key[0]}.{parameter['name']}"
        yield from _part(path, before.get(key), after.get(key), sending)
    yield from _part(f"{prefix}request.body", old.body(), new.body(), sending)


def _responses(
    prefix: str, old: Operation, new: Operation, receiving: Comparison
) -> Iterator[Change]:
    before, after = old.responses(), new.responses()
    for text, statuses in ("no longer", before.keys() - after), ("newly", after.keys() - before):
        # The client reads any error status, but takes only the successes that it knows.
        for success in True, False:
            if listed := sorted(s for s in statuses if s.startswith("2") == success):
                line = f"{text} described: {', '.join(listed)}"
                yield Change("breaking" if success else "safe", f"{prefix}responses", line)
    for status in (status for status in before if status in after):
        path = f"{prefix}response.{status}"
        yield from _part(path, before[status], after[status], receiving)
        ours, theirs = old.headers(status), new.headers(status)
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
    yield from _deprecation(path, old, new)
    ours, theirs = _serialization(old), _serialization(new)
    for key in (key for key in ours if ours[key] != theirs[key]):
        yield Change("unjudged", path, f"{key} was {ours[key]}, is now {theirs[key]}")
    before, after = (
        {k.partition(";")[0].lower(): v for k, v in p.get("content", {}).items()}
        for p in (old, new)
    )
    for media_type in before | after:
        if media_type not in after:
            yield Change("breaking", path, f"is no longer {media_type}")
        elif media_type not in before:
            yield Change("safe", path, f"can now be {media_type}")
        elif before[media_type].get("encoding") != after[media_type].get("encoding"):
            yield Change("unjudged", path, f"the encoding of {media_type} changed")
    for pair in (old, new), *((before[key], after[key]) for key in before if key in after):
        comparison.add(
            path, *((holder["schema"],) if "schema" in holder else () for holder in pair)
        )


def _deprecation(path: str, old: Schema, new: Schema) -> Iterator[Change]:
    if (now := bool(new.get("deprecated"))) != bool(old.get("deprecated")):
        yield Change("safe", path, "now deprecated" if now else "no longer deprecated")


def _serialization(parameter: Schema) -> Schema:
    """With OpenAPI's defaults filled in."""
    style = parameter.get(
        "style", "form" if parameter.get("in") in ("query", "cookie") else "simple"
    )
    defaults = {
        "style": style,
        "explode": style == "form",
        "allowReserved": False,
        "allowEmptyValue": False,
    }
    return {key: parameter.get(key, default) for key, default in defaults.items()}
