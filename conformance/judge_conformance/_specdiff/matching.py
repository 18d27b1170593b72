"""Decides which operations are compared, and which of the new spec's answers to each."""

from .._errors import CannotRun
from .._openapi import Operation, SpecFile

Match = tuple[Operation | None, Operation | None]
"""An operation in the old spec and in the new."""


class Index:
    """The operations of a file, by where they are served."""

    def __init__(self, file: SpecFile) -> None:
        self._by_route: dict[tuple[str, str], Operation] = {}
        self._by_path: dict[tuple[str, str], Operation] = {}
        self._by_name = {operation.name: operation for operation in file.operations}
        for operation in file.operations:
            self._by_path[operation.method, operation.bare_path] = operation
            for route in operation.routes():
                self._by_route[operation.method, route] = operation

    def find(self, wanted: Operation) -> Operation | None:
        """Return the operation with the same URL path, or else with the same path as written."""
        # A file may have two paths that differ only in their parameters' names.
        namesake = self._by_name.get(wanted.name)
        if namesake and namesake.routes() & wanted.routes():
            return namesake
        for route in sorted(wanted.routes()):
            if operation := self._by_route.get((wanted.method, route)):
                return operation
        # Then the servers differ, which is reported as such, or one file names none.
        return self._by_path.get((wanted.method, wanted.bare_path))


def match_operations(old: SpecFile, new: SpecFile, get_judge: Operation) -> list[Match]:
    """If either file has Get judge alone, the other's further operations do not count."""
    in_new = Index(new)
    before = Index(old).find(get_judge)
    if before is not None:
        after = in_new.find(before)
        if after is None:
            _raise_if_unreadable(new, before)
        if [before] == old.operations or [after] == new.operations:
            return [(before, after)]

    for file in old, new:
        for error in file.unreadable_paths.values():
            raise error
    if not old.operations:
        raise CannotRun(f"{old.name} has no operation to compare")
    matches = [(operation, in_new.find(operation)) for operation in old.operations]
    matched = {after for _, after in matches}
    return matches + [(None, each) for each in new.operations if each not in matched]


def _raise_if_unreadable(file: SpecFile, wanted: Operation) -> None:
    """An operation whose path cannot be read is not known to be gone."""
    for path, error in file.unreadable_paths.items():
        if any(route.endswith(path) for route in wanted.routes()):
            raise error
