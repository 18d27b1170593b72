# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define, field

from ..errors import DecodeError
from ..types import (
    UNSET,
    JsonObject,
    Unset,
    as_null,
    as_number,
    as_object,
    as_one_of,
    as_string,
    located,
    new_instance,
)
from .scorer_type import ScorerType


@define(kw_only=True, repr=False, eq=False)
class CodeDefinition(JsonObject):
    """Where a Code judge's scorer lies in its bundle. The source itself is not sent."""

    id: str
    description: None | str
    class_name: None | str
    entrypoint_path: str
    """The bundle member that holds the scorer."""
    requirements_path: None | str
    """The bundle member that lists its dependencies."""
    scorer_type: None | ScorerType | str
    sdk_version: float
    code_url: str | Unset = field(default=UNSET, repr=False)
    """A signed link to the tar.gz bundle, good for 55 minutes or less. Sent only on request."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.id = text if type(text := rest.pop(key := "id")) is str else as_string(text)
            self.description = as_one_of(
                rest.pop(key := "description"), string=as_string, null=as_null
            )
            self.class_name = as_one_of(
                rest.pop(key := "class_name"), string=as_string, null=as_null
            )
            self.entrypoint_path = (
                text if type(text := rest.pop(key := "entrypoint_path")) is str else as_string(text)
            )
            self.requirements_path = as_one_of(
                rest.pop(key := "requirements_path"), string=as_string, null=as_null
            )
            self.scorer_type = as_one_of(
                rest.pop(key := "scorer_type"), string=as_string, null=as_null
            )
            self.sdk_version = as_number(rest.pop(key := "sdk_version"))
            self.code_url = as_string(rest.pop(key)) if (key := "code_url") in rest else UNSET
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
