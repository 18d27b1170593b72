"""What can be asked: a lookup, or the download of a bundle."""

import json
import re
import shlex
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from typing import Any, Self
from urllib.parse import quote, urlencode

from attrs import evolve, field, frozen

from .._contract.document import mismatches
from .._contract.examples import example
from .._contract.json_values import parse
from .._contract.operation import ORGANIZATION_HEADER, PARAMETERS, PATH_TEMPLATE, REQUEST
from .._contract.parameters import Parameter
from .settings import Target

VersionNumbers = tuple[int, int]

UNKNOWN_ID = "3f6c1e84-52ad-4b97-8d03-c7e9a1b4f620"
MALFORMED_ID = UNKNOWN_ID[:-1] + "g"
UNKNOWN_NUMBER = 654
"""Added to a real version number, it gives one that does not exist."""
LARGEST_REAL_NUMBER = 2**20

LATEST = {"version": "latest"}
PRODUCTION = {"version": "production"}
WITH_URL = {"include_code_url": True}
WITHOUT_URL = {"include_code_url": False}
NEW_FIELDS = [name for name in REQUEST.fields if name not in (*LATEST, *WITH_URL)]
"""Fields of the body whose effect no rule knows."""

_RIGHT_KEY = "Bearer {key}"
_RIGHT_ORGANIZATION = "{org}"
# How a shell would spell each value of `credentials`.
_SHELL = {
    "key": "$JUDGMENT_API_KEY",
    "key_cut": "${JUDGMENT_API_KEY%?}",
    "key_swapcase": '$(printf %s "$JUDGMENT_API_KEY" | tr a-zA-Z A-Za-z)',
    "org": "$JUDGMENT_ORG_ID",
    "org_cut": "${JUDGMENT_ORG_ID%?}",
}


def credentials(key: str, org: str) -> dict[str, str]:
    """Return the values for a request's header templates."""
    return {
        "key": key,
        "key_cut": key[:-1],
        "key_swapcase": key.swapcase(),
        "org": org,
        "org_cut": org[:-1],
    }


def exact(major: Any, minor: Any) -> dict[str, Any]:
    """Return the body that asks for a version by number."""
    return {"version": {"major": major, "minor": minor}}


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
    other_organization: str | None = None
    """A real organization that the user has named, to send in place of their own."""
    generated: bool = field(default=False, eq=False)

    @classmethod
    def of(cls, project_id: str, judge_id: str, body: Any) -> Self:
        """Return a lookup that also has whatever else the spec requires."""
        if isinstance(body, dict):
            body = dict(body)
            for name, value in _required_fields().items():
                body.setdefault(name, value)
        request = cls(project_id, judge_id, json.dumps(body))
        for parameter in PARAMETERS:
            if parameter.required:
                request = request.with_parameter(parameter, parameter.usual_value)
        return request

    def with_parameter(self, parameter: Parameter, value: Any) -> Self:
        """A value of None leaves the parameter out."""
        # An object is sent under the names of its fields.
        own_names = {parameter.name, *dict(parameter.encode(parameter.usual_value))}
        parameters = []
        for location, name, text in self.parameters:
            if location != parameter.location or name not in own_names:
                parameters.append((location, name, text))
        if value is not None:
            for name, text in parameter.encode(value):
                parameters.append((parameter.location, name, text))
        return evolve(self, parameters=tuple(parameters))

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

    @property
    def body(self) -> Any:
        """Equal requests share it, so do not change it."""
        return _read_body(self.content)[0]

    @cached_property
    def errors(self) -> list[str]:
        """How the body and the parameters break the spec."""
        errors = list(_read_body(self.content)[1])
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
    def has_right_key(self) -> bool:
        return self.authorization == _RIGHT_KEY

    @property
    def has_wrong_credentials(self) -> bool:
        return (self.authorization, self.organization) != (_RIGHT_KEY, _RIGHT_ORGANIZATION)

    @property
    def path(self) -> str:
        """With the query, if there is one."""
        project_id, judge_id = quote(self.project_id, safe=""), quote(self.judge_id, safe="")
        path = PATH_TEMPLATE.format(project_id=project_id, judge_id=judge_id)
        query = urlencode(self._sent_in("query"), safe=",")
        return f"{path}?{query}" if query else path

    def headers(self, values: Mapping[str, str]) -> dict[str, str]:
        headers = self._fixed_headers(values) | self._parameter_headers()
        if self.other_organization:
            headers[ORGANIZATION_HEADER] = self.other_organization
        return headers

    def curl(self, target: Target) -> str:
        """Return a shell command that repeats it. Variables stand in for all that is secret."""
        headers = []
        for name, value in self._fixed_headers(_SHELL).items():
            if name == ORGANIZATION_HEADER and self.other_organization:
                headers.append(shlex.quote(f"{name}: {self.other_organization}"))
            elif value:
                headers.append(f'"{name}: {value}"')
            else:
                headers.append(f'"{name};"')  # This is how curl sends an empty header.
        if not self.content_type:
            headers.append('"Content-Type:"')  # And this is how it leaves one of its own out.
        for name, value in self._parameter_headers().items():
            headers.append(shlex.quote(f"{name}: {value}"))
        for name in target.headers:
            variable = "HEADER_" + re.sub(r"\W", "_", name).upper()
            headers.append(shlex.quote(f"{name}: ") + f'"${variable}"')
        options = " ".join(f"-H {header}" for header in headers)
        if target.cert:
            options += f" --cert {shlex.quote(target.cert)}"
        url = shlex.quote(target.base_url + self.path)
        return (
            f"curl -i -X POST {url} {options} --compressed --data-raw {shlex.quote(self.content)}"
        )

    def is_own_lookup(self, target: Target) -> bool:
        """Return whether this validly asks for one of the run's judges, as a user may."""
        own_ids = [judge_id.lower() for judge_id in target.judge_ids]
        is_own_judge = self.project_id == target.project_id and self.judge_id.lower() in own_ids
        is_json = (self.content_type or "").startswith("application/json")
        is_as_another = self.has_wrong_credentials or self.other_organization
        return is_own_judge and is_json and not self.errors and not is_as_another

    def is_plain(self, target: Target) -> bool:
        """Return whether this is a lookup as a client sends it: a version, and perhaps the flag."""
        if self.judge_id not in target.judge_ids or not self.is_own_lookup(target):
            return False
        version = self.body.get("version")
        if isinstance(version, dict):
            body = exact(int(version["major"]), int(version["minor"]))
        else:
            body = dict(PRODUCTION if version == "production" else LATEST)
        body |= {name: value for name, value in self.body.items() if name in WITH_URL}
        return evolve(self, repeat=0) == Request.of(self.project_id, self.judge_id, body)

    def is_forbidden(self, target: Target) -> bool:
        """Return whether this is one of the lookups that `--forbidden` names."""
        named = [(lookup.project_id, lookup.judge_id) for lookup in target.forbidden]
        if (self.project_id, self.judge_id) not in named:
            return False
        is_own = self.project_id == target.project_id and self.judge_id in target.judge_ids
        return bool(self.other_organization) or not is_own

    def shape(self, target: Target) -> str:
        """Describe the request in words that are the same whichever judge or version is used."""
        parts = [f"judge {_id_shape(self.judge_id, target)}"]
        if self.project_id != target.project_id:
            parts.append(f"project {_project_shape(self.project_id, target)}")
        # The look-behind spares the digits of an escape, such as \u0076.
        body = re.sub(r"(?<![\\\w])(v?)(\d+)", _number_shape, self.content)
        parts.append(f"body {body or '(none)'}")
        return "; ".join(parts + self._unusual_parts())

    def __str__(self) -> str:
        parts = [f"judge {self.judge_id!a}", f"project {self.project_id!a}"]
        parts.append(f"body {self.content or '(none)'}")
        return "; ".join(parts + self._unusual_parts())

    def _unusual_parts(self) -> list[str]:
        parts = [f"{location} {name}={text!a}" for location, name, text in self.parameters]
        headers = self.headers(_SHELL)
        for name, usual in Request("", "", "")._fixed_headers(_SHELL).items():
            if headers.get(name) != usual:
                parts.append(f"{name}: {headers.get(name, '(absent)')}")
        return parts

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


@lru_cache(maxsize=4096)
def _read_body(content: str) -> tuple[Any, list[str]]:
    """Return a body's JSON, and how it breaks the spec. Most requests repeat a few bodies."""
    body, errors, _ = parse(content.encode())
    return body, errors or [mismatch.text for mismatch in mismatches(REQUEST, body)]


def _id_shape(judge_id: str, target: Target) -> str:
    if judge_id in target.judge_ids:
        return "ID"
    for real in target.judge_ids:
        is_made_from_it = real[:8].lower() in judge_id.lower() or real[-8:] in judge_id
        if is_made_from_it:
            return "like " + ascii(re.sub("[0-9a-fA-F]", "x", judge_id))
    return ascii(judge_id)


def _project_shape(project_id: str, target: Target) -> str:
    if project_id.startswith(target.project_id):
        return "a longer id"
    if target.project_id.startswith(project_id):
        return "a shorter id"
    return ascii(project_id)


def _number_shape(match: re.Match[str]) -> str:
    """A small number comes from the judge's version. Of a large one, the size is the point."""
    prefix, number = match[1], int(match[2])
    if number <= LARGEST_REAL_NUMBER:
        return f"{prefix}N"
    return f"{prefix}<{number.bit_length()} bits>"


@cache
def _required_fields() -> dict[str, Any]:
    """Return a valid value for each required field of the body: its default, if it has one."""
    values = {}
    for name in REQUEST.required:
        schema = REQUEST.field(name)
        values[name] = example(schema, name, given=schema.values_of("default"))
    return values


@frozen
class Download:
    """A GET with no credentials. `lookup` gave the URL, and stands for it in reports."""

    url: str = field(repr=False)
    lookup: Request
    entrypoint: str = ""
