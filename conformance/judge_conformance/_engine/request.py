"""What can be asked: a lookup, or the download of a bundle."""

import json
import shlex
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, Self
from urllib.parse import quote, urlencode

from attrs import evolve, field, frozen

from .._contract.document import mismatches
from .._contract.examples import example
from .._contract.json_values import parse
from .._contract.operation import ORGANIZATION_HEADER, PARAMETERS, PATH_TEMPLATE, REQUEST, Parameter

Version = tuple[int, int]

LATEST = {"version": "latest"}
PRODUCTION = {"version": "production"}
WITH_URL = {"include_code_url": True}
WITHOUT_URL = {"include_code_url": False}
NEW_FIELDS = [name for name in REQUEST.fields if name not in (*LATEST, *WITH_URL)]
"""Fields of the body whose effect no rule knows."""

_RIGHT_KEY, _RIGHT_ORGANIZATION = "Bearer {key}", "{org}"
_SHELL = {
    "key": "$JUDGMENT_API_KEY",
    "key_cut": "${JUDGMENT_API_KEY%?}",
    "key_swapcase": '$(printf %s "$JUDGMENT_API_KEY" | tr a-zA-Z A-Za-z)',
    "org": "$JUDGMENT_ORG_ID",
    "org_cut": "${JUDGMENT_ORG_ID%?}",
}


def credentials(key: str, org: str) -> dict[str, str]:
    """The values for a request's header templates."""
    return dict(zip(_SHELL, (key, key[:-1], key.swapcase(), org, org[:-1]), strict=True))


def exact(major: Any, minor: Any) -> dict[str, Any]:
    """The body that asks for a version by number."""
    return {"version": {"major": major, "minor": minor}}


def usual_value(parameter: Parameter) -> Any:
    return example(parameter.schema, parameter.name, given=parameter.examples)


@frozen(slots=False, cache_hash=True)
class Request:
    """A lookup. Credentials are templates, so it can be printed. None leaves a header out."""

    project_id: str
    judge_id: str
    content: str
    content_type: str | None = "application/json"
    authorization: str | None = _RIGHT_KEY
    organization: str | None = _RIGHT_ORGANIZATION
    parameters: tuple[tuple[str, str, str], ...] = ()
    """Each has a location, a name and a text."""
    repeat: int = 0
    """Equal requests are sent once. This tells apart those that are to be sent again."""

    @classmethod
    def of(cls, project_id: str, judge_id: str, body: Any) -> Self:
        """A lookup that also has whatever else the spec requires."""
        if isinstance(body, dict):
            body = body | {name: v for name, v in _required_fields().items() if name not in body}
        request = cls(project_id, judge_id, json.dumps(body))
        for parameter in PARAMETERS:
            if parameter.required:
                request = request.with_parameter(parameter, usual_value(parameter))
        return request

    def with_parameter(self, parameter: Parameter, value: Any) -> Self:
        """A value of None leaves the parameter out."""
        replaced = {parameter.name, *(name for name, _ in parameter.encode(usual_value(parameter)))}
        kept = [p for p in self.parameters if p[0] != parameter.location or p[1] not in replaced]
        pairs = () if value is None else parameter.encode(value)
        return evolve(self, parameters=(*kept, *((parameter.location, *pair) for pair in pairs)))

    def without_field(self, name: str) -> Self:
        body = {key: value for key, value in self.body.items() if key != name}
        return evolve(self, content=json.dumps(body))

    @property
    def is_sendable(self) -> bool:
        """False if a parameter would not arrive as it is written."""
        texts = [text for _, _, text in self.parameters]
        headers = [text for _, text in self._sent_in("header")]
        plain = all(text.isascii() and text == text.strip() for text in headers)
        return plain and all(text and text.isprintable() for text in texts)

    @cached_property
    def body(self) -> Any:
        return parse(self.content.encode()).value

    @cached_property
    def errors(self) -> list[str]:
        """How the body and the parameters break the spec."""
        errors = parse(self.content.encode()).errors
        errors = errors or [mismatch.text for mismatch in mismatches(REQUEST, self.body)]
        for parameter in PARAMETERS:
            values = parameter.decode(self._sent_in(parameter.location))
            if parameter.required and not values:
                errors.append(f"the parameter {parameter.name} is missing")
            if not all(map(parameter.schema.allows, values)):
                errors.append(f"the parameter {parameter.name} breaks its schema")
        return errors

    @property
    def has_new_inputs(self) -> bool:
        """Whether it sets an input that may rightly change the answer, in a way no rule knows."""
        usual = Request.of("", "", {})
        changed = (self.body.get(name) != usual.body.get(name) for name in NEW_FIELDS)
        return any(changed) or set(self.parameters) != set(usual.parameters)

    @property
    def has_wrong_credentials(self) -> bool:
        return (self.authorization, self.organization) != (_RIGHT_KEY, _RIGHT_ORGANIZATION)

    @property
    def path(self) -> str:
        """With the query, if there is one."""
        project_id, judge_id = quote(self.project_id, safe=""), quote(self.judge_id, safe="")
        path = PATH_TEMPLATE.format(project_id=project_id, judge_id=judge_id)
        query = urlencode(self._sent_in("query"))
        return f"{path}?{query}" if query else path

    def headers(self, values: Mapping[str, str]) -> dict[str, str]:
        return self._fixed_headers(values) | self._parameter_headers()

    def curl(self, base_url: str) -> str:
        fixed = self._fixed_headers(_SHELL)
        lines = [f"{name}: {value}" if value else f"{name};" for name, value in fixed.items()]
        lines += [] if self.content_type else ["Content-Type:"]
        options = [f'"{line}"' for line in lines]
        options += [shlex.quote(f"{name}: {v}") for name, v in self._parameter_headers().items()]
        headers = " ".join(f"-H {option}" for option in options)
        url, body = shlex.quote(base_url + self.path), shlex.quote(self.content)
        return f"curl -i -X POST {url} {headers} --data-raw {body}"

    def __str__(self) -> str:
        parts = [f"judge {self.judge_id!a}", f"project {self.project_id!a}"]
        parts.append(f"body {self.content or '(none)'}")
        parts += [f"{location} {name}={text!a}" for location, name, text in self.parameters]
        headers = self._fixed_headers(_SHELL)
        for name, usual in Request("", "", "")._fixed_headers(_SHELL).items():
            if headers.get(name) != usual:
                parts.append(f"{name}: {headers.get(name, '(absent)')}")
        return "; ".join(parts)

    def _sent_in(self, location: str) -> list[tuple[str, str]]:
        return [(name, text) for where, name, text in self.parameters if where == location]

    def _fixed_headers(self, values: Mapping[str, str]) -> dict[str, str]:
        templates = {
            "Authorization": self.authorization,
            ORGANIZATION_HEADER: self.organization,
            "Content-Type": self.content_type,
        }
        return {
            name: template.format_map(values).strip()
            for name, template in templates.items()
            if template is not None
        }

    def _parameter_headers(self) -> dict[str, str]:
        cookies = "; ".join(f"{name}={quote(text)}" for name, text in self._sent_in("cookie"))
        return dict(self._sent_in("header")) | ({"Cookie": cookies} if cookies else {})


@cache
def _required_fields() -> dict[str, Any]:
    return {name: example(REQUEST.field(name), name) for name in REQUEST.required}


@frozen
class Download:
    """A GET with no credentials. `lookup` gave the URL, and stands for it in reports."""

    url: str = field(repr=False)
    lookup: Request
    entrypoint: str = ""
