"""The operations of a file, each with what it inherits and what it refers to filled in."""

import re
from urllib.parse import urlsplit

from .._errors import CannotRun
from .references import SpecNode, resolved
from .structure import Checker

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_PLACEHOLDER = re.compile(r"\{([^}]*)\}")


class SpecFile:
    """Only what is asked for is checked, so a fault in an unrelated operation does no harm."""

    def __init__(self, document: SpecNode, name: str) -> None:
        self.document = document
        self.name = name
        self.checker = Checker(document, name)
        self.operations: list[Operation] = []
        self.unreadable_paths: dict[str, CannotRun] = {}
        """By the path without its parameters' names."""
        paths = document.get("paths", {})
        self.checker.check(paths, "list of paths", "paths")
        for path in paths:
            if not path.startswith("x-"):
                self._add_operations(path, paths[path])

    def _add_operations(self, path: str, written: SpecNode) -> None:
        try:
            self.checker.check(written, "path", path)
            item = resolved(self.document, written)
        except CannotRun as error:
            self.unreadable_paths[_without_names(path)] = error
            return
        for method in _METHODS:
            if method in item:
                self.operations.append(Operation(self, path, method, item))


class Operation:
    def __init__(self, file: SpecFile, path: str, method: str, item: SpecNode) -> None:
        self.name = f"{method.upper()} {path}"
        self.method = method
        self.bare_path = _without_names(path)
        self.own: SpecNode = item[method]
        self._file = file
        self.path = path
        self._item = item

    def check(self) -> None:
        self._file.checker.check(self.own, "operation", self.name)
        # A path and the document can hold some of an operation's parts on its behalf.
        self._file.checker.check(self._item, "operation", self.path)
        self._file.checker.check(self._file.document, "operation", "#")

    def servers(self) -> set[str]:
        for holder in self.own, self._item, self._file.document:
            if isinstance(holder, dict) and isinstance(holder.get("servers"), list):
                usable = [each for each in holder["servers"] if _is_server(each)]
                if usable:
                    return set(map(server_url, usable))
        return set()

    def routes(self) -> set[str]:
        """Return the whole path of its URL on each server."""
        prefixes = {urlsplit(url).path for url in self.servers()} or {""}
        return {prefix + self.bare_path for prefix in prefixes}

    def parameters(self) -> dict[tuple[str, object], SpecNode]:
        """Return them by location and name. The operation's own override those of its path."""
        positions = {name: at for at, name in enumerate(_PLACEHOLDER.findall(self.path))}
        parameters = {}
        for listed in *self._item.get("parameters", ()), *self.own.get("parameters", ()):
            parameter = self._resolved(listed)
            location, name = parameter["in"], parameter["name"]
            if location == "path":
                name = positions.get(name)  # Its name is never sent.
            elif location == "header":
                name = name.lower()
            parameters[location, name] = parameter
        return parameters

    def states_credentials(self) -> bool:
        return "security" in self.own or "security" in self._file.document

    def credentials(self) -> set[frozenset[str]]:
        """Return each set of credentials that is enough, by how they are sent and their scopes."""
        requirements = self.own.get("security", self._file.document.get("security")) or [{}]
        choices = set()
        for requirement in requirements:
            needed = set()
            for name, scopes in requirement.items():
                needed.add(self._how_it_is_sent(name))
                needed.update(f"scope {scope}" for scope in scopes or ())
            choices.add(frozenset(needed))
        return choices

    def body(self) -> SpecNode | None:
        return self._resolved(self.own["requestBody"]) if "requestBody" in self.own else None

    def responses(self) -> dict[str, SpecNode]:
        responses = {}
        for status, response in self.own.get("responses", {}).items():
            if not status.startswith("x-"):
                responses[status.upper()] = self._resolved(response)
        return responses

    def headers(self, status: str) -> dict[str, SpecNode]:
        described = self.responses()[status].get("headers", {})
        return {name.lower(): self._resolved(header) for name, header in described.items()}

    def _how_it_is_sent(self, scheme_name: str) -> str:
        schemes = self._file.document.get("components", {}).get("securitySchemes", {})
        place = f"securitySchemes/{scheme_name}"
        self._file.checker.check(schemes.get(scheme_name), "scheme", place)
        scheme = self._resolved(schemes[scheme_name])
        if scheme["type"] == "apiKey":
            return f"{scheme.get('in')} {scheme.get('name')}".lower()
        return str(scheme.get("scheme", scheme["type"])).lower()

    def _resolved(self, node: SpecNode) -> SpecNode:
        return resolved(self._file.document, node)


def serialization_of(parameter: SpecNode) -> SpecNode:
    """Return how a parameter is written on the wire, with OpenAPI's defaults filled in."""
    usual_style = "form" if parameter.get("in") in ("query", "cookie") else "simple"
    style = parameter.get("style", usual_style)
    return {
        "style": style,
        "explode": parameter.get("explode", style == "form"),
        "allowReserved": parameter.get("allowReserved", False),
        "allowEmptyValue": parameter.get("allowEmptyValue", False),
    }


def server_url(server: SpecNode) -> str:
    """Return a server's URL, with the defaults of its variables filled in."""
    url: str = server["url"]
    for name, variable in server.get("variables", {}).items():
        url = url.replace(f"{{{name}}}", str(variable.get("default")))
    return url.rstrip("/")


def _is_server(node: object) -> bool:
    return isinstance(node, dict) and isinstance(node.get("url"), str)


def _without_names(path: str) -> str:
    return _PLACEHOLDER.sub("{}", path)
