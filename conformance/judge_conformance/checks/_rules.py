from collections.abc import Callable
from typing import Any, Literal, TypeVar

from attrs import frozen

from ._exchange import Answer

Check = TypeVar("Check", bound=Callable[..., None])
Basis = Literal["documented", "assumed"]


@frozen
class Rule:
    """`documented` rules follow from the vendor's page, SDK or OpenAPI file. The rest only warn."""

    name: str
    basis: Basis
    text: str
    function: str


def rule(name: str, basis: Basis, text: str) -> Callable[[Check], Check]:
    def mark(check: Any) -> Any:
        check.rule = Rule(name, basis, text, check.__name__)
        return check

    return mark


class Violation(Exception):
    """Neither text may quote a response, beyond its status, field names, tags and version."""

    def __init__(self, answer: Answer, expected: str, actual: str | None = None) -> None:
        super().__init__(expected)
        self.answer, self.expected, self.actual = answer, expected, actual or str(answer)


def expect(holds: object, answer: Answer, expected: str, actual: str | None = None) -> None:
    if not holds:
        raise Violation(answer, expected, actual)
