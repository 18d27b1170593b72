"""What the service does with a request, apart from HTTP."""

import hmac
import io
import json
import secrets
import tarfile
import time
from collections.abc import Mapping
from typing import Any

from .. import _spec
from ._judges import Document, History

API_KEY = "mock-api-key"
ORGANIZATION_ID = "7e4a1c90-b3d6-4f25-a871-0c5d92e6f3b4"
PROJECT_ID = "d2b86f37-49e0-4c1a-95d8-a6f03b7e5c12"
URL_LIFETIME = 50 * 60


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Service:
    """Each step of a lookup is a method, so that a test can plant a fault in one."""

    def __init__(self, judges: dict[str, History]) -> None:
        self.judges = judges
        self.base_url = ""
        self._signing_key = secrets.token_bytes(32)

    def lookup(
        self, project_id: str, judge_id: str, headers: Mapping[str, str], content: bytes
    ) -> Document:
        self.check_key(headers.get("authorization", ""))
        self.check_organization(headers.get(_spec.ORGANIZATION_HEADER.lower(), ""))
        self.check_id(judge_id)
        self.check_media_type(headers.get("content-type", ""))
        body = self.parse(content)
        self.check_project(project_id)
        fields = _spec.resolve(_spec.REQUEST)["properties"]
        body = {name: field.get("default") for name, field in fields.items()} | body
        document = self.select(self.find(judge_id), body["version"])
        return self.link(document) if body["include_code_url"] else document

    def check_key(self, authorization: str) -> None:
        scheme, _, key = authorization.partition(" ")
        if (scheme.lower(), key) != ("bearer", API_KEY):
            raise Refusal(401, "invalid_api_key", "The API key is missing or wrong.")

    def check_organization(self, organization_id: str) -> None:
        if not organization_id:
            raise Refusal(401, "missing_organization", f"Send {_spec.ORGANIZATION_HEADER}.")
        if organization_id != ORGANIZATION_ID:
            raise Refusal(403, "wrong_organization", "The key is not in this organization.")

    def check_id(self, judge_id: str) -> None:
        if not _spec.is_judge_id(judge_id):
            raise Refusal(400, "invalid_request", "judgeId is not a UUID.")

    def check_media_type(self, content_type: str) -> None:
        if content_type.partition(";")[0].strip().lower() != "application/json":
            raise Refusal(400, "invalid_request", "Send a body of type application/json.")

    def parse(self, content: bytes) -> dict[str, Any]:
        try:
            body: dict[str, Any] = json.loads(content)
            json.dumps(body, allow_nan=False)
            error = next(_spec.validator(_spec.REQUEST).iter_errors(body), None)
        except (ValueError, RecursionError) as problem:
            raise Refusal(400, "invalid_json", f"The body is not valid JSON: {problem}") from None
        if error:
            where = ".".join(map(str, ["body", *error.instance_path]))
            raise Refusal(400, "invalid_request", f"{where}: {error.message}")
        return body

    def check_project(self, project_id: str) -> None:
        if project_id != PROJECT_ID:
            raise Refusal(404, "project_not_found", "There is no such project.")

    def find(self, judge_id: str) -> History:
        if history := self.judges.get(judge_id.lower()):
            return history
        raise Refusal(404, "judge_not_found", "This project has no such judge.")

    def select(self, history: History, version: Any) -> Document:
        if isinstance(version, dict):
            found = history.get((version["major"], version["minor"]))
        else:
            found = next((d for d in history.values() if d["judge"].get(f"is_{version}")), None)
        if found is None:
            raise Refusal(404, "version_not_found", "This judge has no such version.")
        return found

    def link(self, document: Document) -> Document:
        """Add `code_url`, if the judge has code."""
        judge = document["judge"]
        if judge["judge_type"] != "custom":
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
        """A placeholder scorer at the paths that the definition names."""
        judges = (document["judge"] for document in self.find(name.partition("_")[0]).values())
        definition = next(judge for judge in judges if _bundle_name(judge) == name)["definition"]
        source = f"class {definition['class_name'] or 'Scorer'}:\n"
        source += "    def score(self, data):\n        return bool(data)\n"
        files = {definition["requirements_path"]: "attrs\n", definition["entrypoint_path"]: source}
        return pack({path: text.encode(errors="replace") for path, text in files.items() if path})

    def _sign(self, name: str, expires: str) -> str:
        return hmac.digest(self._signing_key, f"{name}\n{expires}".encode(), "sha256").hex()


def _bundle_name(judge: Document) -> str:
    return "{id}_{judge_major_version}.{judge_minor_version}.tar.gz".format_map(judge)


def pack(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
