# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""The error for a document that does not fit the models."""


class DecodeError(ValueError):
    """A document lacks a field or holds the wrong JSON type. The message never quotes a value."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self._steps: list[str | int] = []

    @property
    def path(self) -> str:
        """Where the fault lies, such as `judge.outputs[0].name`. Empty for the document itself."""
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self._steps)
        return "".join(steps).removeprefix(".")

    def __str__(self) -> str:
        return f"{self.path or 'the document'}: {self.args[0]}"


def located(error: KeyError | DecodeError, *steps: str | int) -> DecodeError:
    """Return a new error, with `steps` in front of this one's path.

    Paths are built on the way out of a failure, so that a valid document pays nothing for them.
    """
    if isinstance(error, KeyError):
        result = DecodeError("this required field is missing")
        result._steps = [*steps]
    else:
        result = DecodeError(error.args[0])
        result._steps = [*steps, *error._steps]
    return result
