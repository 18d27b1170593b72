# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define, field

from ..decoders import as_null, as_number, as_object, as_one_of, as_string
from ..errors import DecodeError
from ..types import UNSET, JsonObject, Unset, new_instance
from .scorer_type import ScorerType


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class CodeDefinition(JsonObject):
    """Where a Code judge's scorer lies in its bundle. The source itself is not sent."""

    id: str = field(metadata={"identifies_version": True})
    description: None | str
    class_name: None | str
    entrypoint_path: str
    """The bundle member that holds the scorer."""
    requirements_path: None | str
    """The bundle member that lists its dependencies."""
    scorer_type: None | ScorerType | str
    sdk_version: float
    code_url: str | Unset = field(default=UNSET, repr=False, metadata={"mask": "secret"})
    """A signed link to the tar.gz bundle, good for 55 minutes or less. Sent only on request."""

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            text = rest.pop("id")
            self.id = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("id", error, data)
        try:
            self.description = as_one_of(rest.pop("description"), string=as_string, null=as_null)
        except (KeyError, DecodeError) as error:
            self._keep_broken("description", error, data)
        try:
            self.class_name = as_one_of(rest.pop("class_name"), string=as_string, null=as_null)
        except (KeyError, DecodeError) as error:
            self._keep_broken("class_name", error, data)
        try:
            text = rest.pop("entrypoint_path")
            self.entrypoint_path = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("entrypoint_path", error, data)
        try:
            self.requirements_path = as_one_of(
                rest.pop("requirements_path"), string=as_string, null=as_null
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("requirements_path", error, data)
        try:
            self.scorer_type = as_one_of(rest.pop("scorer_type"), string=as_string, null=as_null)
        except (KeyError, DecodeError) as error:
            self._keep_broken("scorer_type", error, data)
        try:
            self.sdk_version = as_number(rest.pop("sdk_version"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("sdk_version", error, data)
        try:
            self.code_url = as_string(rest.pop("code_url")) if "code_url" in rest else UNSET
        except (KeyError, DecodeError) as error:
            self._keep_broken("code_url", error, data)
        self._unknown = rest or None
        return self
