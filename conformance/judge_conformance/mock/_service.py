"""What the service answers to a request. Nothing here touches a socket."""

import gzip
import hmac
import io
import json
import re
import secrets
import tarfile
import time
from collections.abc import Mapping
from functools import cache
from http.client import responses
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from .._contract.examples import NoExample
from .._contract.operation import (
    ORGANIZATION_HEADER,
    PARAMETERS,
    PATH,
    PATH_TEMPLATE,
    REQUEST,
    error_schema,
    has_code,
    is_judge_id,
    refusal_statuses,
    response_headers,
)
from .._contract.parameters import Parameter
from ._fitting import fitted
from ._store import Document, Files, Saved, Versions, select

API_KEY = "mock-api-key"
ORGANIZATION_ID = "7e4a1c90-b3d6-4f25-a871-0c5d92e6f3b4"
PROJECT_ID = "d2b86f37-49e0-4c1a-95d8-a6f03b7e5c12"
URL_LIFETIME = 50 * 60
MAX_BODY = 2**20

LOOKUP_PATH = re.compile(PATH_TEMPLATE.format(project_id="([^/]+)", judge_id="([^/]+)"))
_BUNDLE_PATH = re.compile("/bundles/([^/]+)")
_SET_BY_HTTP = ("connection", "content-encoding", "content-length", "date", "transfer-encoding")
_KINDS_OF_REFUSAL = {
    "invalid_request": "invalid request",
    "invalid_json": "invalid request",
    "invalid_api_key": "wrong key",
    "missing_organization": "wrong organization",
    "wrong_organization": "wrong organization",
    "project_not_found": "unknown project",
    "judge_not_found": "unknown judge",
    "version_not_found": "unknown version",
}


class MockReply(NamedTuple):
    status: int
    body: bytes
    headers: Mapping[str, str]


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str, **headers: str) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers


class Service:
    """Each step of a lookup is a method, so that a test can plant a fault in one."""

    def __init__(self, judges: dict[str, Versions]) -> None:
        self.judges = judges
        self.base_url = ""
        self._signing_key = secrets.token_bytes(32)
        for status in range(200, 600):
            _declared_headers(status)  # An error is clearer now than inside a request.

    def answer(
        self, method: str, path: str, query: str, headers: Mapping[str, str], content: bytes
    ) -> MockReply:
        """The path and the query are as they were sent. Header names are in lower case."""
        try:
            if len(content) > MAX_BODY:
                raise Refusal(413, "body_too_large", "The body is larger than 1 MiB.")
            if method == "GET" and (bundle := _BUNDLE_PATH.fullmatch(path)):
                archive = self.download(unquote(bundle[1]), dict(parse_qsl(query)))
                return MockReply(200, archive, {"Content-Type": "application/gzip"})
            if not (ids := LOOKUP_PATH.fullmatch(path)):
                raise Refusal(404, "route_not_found", f"The mock serves only POST {PATH}.")
            if method != "POST":
                raise Refusal(405, "method_not_allowed", "Use POST.", Allow="POST")
            project_id, judge_id = map(unquote, ids.groups())
            return self.encode(200, self.lookup(project_id, judge_id, query, headers, content))
        except Refusal as refusal:
            return self.refuse(refusal)

    def encode(self, status: int, document: object) -> MockReply:
        headers = {**_declared_headers(status), "Content-Type": "application/json"}
        return MockReply(status, json.dumps(document).encode(), headers)

    def refuse(self, refusal: Refusal) -> MockReply:
        """Answer with a status and a body that the spec gives this refusal."""
        status = _listed_status(refusal)
        phrase = responses.get(status, "Error")
        body = {"error": phrase, "code": refusal.code, "message": str(refusal)}
        if schema := error_schema(status):
            body = fitted(schema, body | {"detail": str(refusal)}, f"the body of {status}")
        reply = self.encode(status, body)
        return reply._replace(headers={**reply.headers, **refusal.headers})

    def lookup(
        self, project_id: str, judge_id: str, query: str, headers: Mapping[str, str], content: bytes
    ) -> Document:
        self.check_key(headers.get("authorization", ""))
        self.check_organization(headers.get(ORGANIZATION_HEADER.lower(), ""))
        self.check_id(judge_id)
        self.check_parameters(query, headers)
        self.check_media_type(headers.get("content-type", ""))
        body = self.parse(content)
        self.check_project(project_id)
        body = {name: field.get("default") for name, field in REQUEST.fields.items()} | body
        document = self.select(self.find(judge_id), body["version"] or "latest").document
        return self.link(document) if body["include_code_url"] else document

    def check_key(self, authorization: str) -> None:
        scheme, _, key = authorization.partition(" ")
        if (scheme.lower(), key) != ("bearer", API_KEY):
            raise Refusal(401, "invalid_api_key", "The API key is missing or wrong.")

    def check_organization(self, organization_id: str) -> None:
        if not organization_id:
            raise Refusal(401, "missing_organization", f"Send {ORGANIZATION_HEADER}.")
        if organization_id != ORGANIZATION_ID:
            raise Refusal(403, "wrong_organization", "The key is not in this organization.")

    def check_id(self, judge_id: str) -> None:
        if not is_judge_id(judge_id):
            raise Refusal(400, "invalid_request", "The judge's id is not a UUID.")

    def check_parameters(self, query: str, headers: Mapping[str, str]) -> None:
        cookies = (each.strip().partition("=") for each in headers.get("cookie", "").split(";"))
        sent = {
            "query": parse_qsl(query, keep_blank_values=True),
            "header": list(headers.items()),
            "cookie": [(name, unquote(text)) for name, _, text in cookies],
        }
        for parameter in PARAMETERS:
            where = f"{parameter.location} {parameter.name}"
            values = parameter.decode(sent[parameter.location])
            if parameter.required and not values:
                raise Refusal(400, "invalid_request", f"{where}: required, but missing")
            for value in values:
                for error in parameter.schema.validator.iter_errors(value):
                    raise Refusal(400, "invalid_request", f"{where}: {error.message}")

    def check_media_type(self, content_type: str) -> None:
        if content_type.partition(";")[0].strip().lower() != "application/json":
            raise Refusal(400, "invalid_request", "Send a body of type application/json.")

    def parse(self, content: bytes) -> dict[str, Any]:
        try:
            body: dict[str, Any] = json.loads(content)
            json.dumps(body, allow_nan=False)
            error = next(REQUEST.validator.iter_errors(body), None)
        except (ValueError, RecursionError) as reason:
            raise Refusal(400, "invalid_json", f"The body is not valid JSON: {reason}") from None
        if error:
            where = ".".join(map(str, ["body", *error.instance_path]))
            raise Refusal(400, "invalid_request", f"{where}: {error.message}")
        return body

    def check_project(self, project_id: str) -> None:
        if project_id != PROJECT_ID:
            raise Refusal(404, "project_not_found", "There is no such project.")

    def find(self, judge_id: str) -> Versions:
        if history := self.judges.get(judge_id.lower()):
            return history
        raise Refusal(404, "judge_not_found", "This project has no such judge.")

    def select(self, history: Versions, version: Any) -> Saved:
        if saved := select(history, version):
            return saved
        raise Refusal(404, "version_not_found", "This judge has no such version.")

    def link(self, document: Document) -> Document:
        """Add `code_url`, if the judge has code."""
        judge = document["judge"]
        if not has_code(judge) or not isinstance(judge.get("definition"), dict):
            return document
        name = _bundle_name(judge)
        expires = str(int(time.time()) + URL_LIFETIME)
        query = f"expires={expires}&signature={self._sign(name, expires)}"
        definition = {**judge["definition"], "code_url": f"{self.base_url}/bundles/{name}?{query}"}
        return {**document, "judge": {**judge, "definition": definition}}

    def download(self, name: str, query: Mapping[str, str]) -> bytes:
        expires, signature = query.get("expires", ""), query.get("signature", "")
        if not hmac.compare_digest(signature.encode(), self._sign(name, expires).encode()):
            raise Refusal(403, "invalid_signature", "The URL's signature is wrong.")
        if int(expires) < time.time():
            raise Refusal(403, "expired", "The URL has expired.")
        return self.bundle(name)

    def bundle(self, name: str) -> bytes:
        for position, saved in enumerate(self.find(name.partition("_")[0]).values()):
            if _bundle_name(saved.judge) == name:
                # Each version was uploaded at a time of its own, even if its files are the same.
                files = saved.files or _placeholder(saved.judge["definition"])
                return pack(files, packed_at=position)
        raise Refusal(404, "bundle_not_found", "This judge has no such bundle.")

    def _sign(self, name: str, expires: str) -> str:
        return hmac.digest(self._signing_key, f"{name}\n{expires}".encode(), "sha256").hex()


@cache
def _declared_headers(status: int) -> dict[str, str]:
    """Return a valid value for each header that the spec declares for a status."""
    headers = {}
    for header in response_headers(status):
        name = header.name.lower()
        # An unasked `Retry-After` would change how long a client waits.
        if name in _SET_BY_HTTP or (name == "retry-after" and not header.required):
            continue
        try:
            text = _as_header_text(header)
        except NoExample:
            if header.required:
                raise
            continue
        # `MockServer.queue` replaces it under this spelling.
        headers["Retry-After" if name == "retry-after" else header.name] = text
    return headers


def _as_header_text(header: Parameter) -> str:
    """Return a valid value as a header spells it. An object is written as `a,1,b,2`."""
    words = []
    for field, text in header.encode(header.usual_value):
        words += [field, text] if header.schema.fields else [text]
    return ",".join(words)


def _listed_status(refusal: Refusal) -> int:
    """Return the mock's usual status, unless the spec has been corrected to rule that one out."""
    kind = _KINDS_OF_REFUSAL.get(refusal.code)
    listed = refusal_statuses(kind) if kind else []
    return listed[0] if listed and refusal.status not in listed else refusal.status


def _bundle_name(judge: Document) -> str:
    return "{id}_{judge_major_version}.{judge_minor_version}.tar.gz".format_map(judge)


def _placeholder(definition: Document) -> Files:
    """Make up a scorer, at the paths that the definition names."""
    source = f"class {definition.get('class_name') or 'Scorer'}:\n"
    source += "    def score(self, data):\n        return bool(data)\n"
    files = {}
    for field, text in ("requirements_path", "attrs\n"), ("entrypoint_path", source):
        path = definition.get(field)
        if path and isinstance(path, str):
            files[path] = text.encode(errors="replace")
    return files


def pack(files: Files, packed_at: int = 0) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), mtime=packed_at)
