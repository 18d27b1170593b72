"""Follows docs/first-run.md against a service that differs from our spec in five ways."""

import json
import os

import httpx
import pytest

from judge_conformance._contract.operation import PATH
from judge_conformance._contract.schema import SPEC
from support import AGENT, blocks, checkout, edited, follow, package_path, python
from wire import Wire, reply

OPERATION = ("paths", PATH, "post")
FIELDS = SPEC["components"]["schemas"]["JudgeBase"]["properties"]
REQUIRED = SPEC["components"]["schemas"]["JudgeBase"]["required"]
STILL_REQUIRED = [name for name in REQUIRED if name not in ("knowledge_file_id", "region")]
RESPONSES = SPEC["paths"][PATH]["post"]["responses"]

# The page's starting point. It is spelled out, so that the test outlives a real first run.
UNCORRECTED = {
    "components.schemas.JudgeBase.required": [*STILL_REQUIRED, "knowledge_file_id"],
    "components.schemas.JudgeBase.properties": {n: FIELDS[n] for n in FIELDS if n != "region"},
    "components.schemas.User.properties.last_name": {"type": "string"},
    "components.schemas.ErrorResponse": {"type": "object", "required": ["error"]},
    (*OPERATION, "responses"): {key: RESPONSES[key] for key in RESPONSES if key != "409"},
    (*OPERATION, "x-refusals", "unknown project"): [404],
    (*OPERATION, "x-refusals", "unknown version"): [404, 422],
}
# One for each line of the report.
CORRECTIONS = {
    "components.schemas.JudgeBase.required": STILL_REQUIRED,
    "components.schemas.User.properties.last_name": {"type": ["string", "null"]},
    "components.schemas.JudgeBase.properties.region": {"type": "string"},
    "components.schemas.ErrorResponse.required": [],
    (*OPERATION, "x-refusals", "unknown project"): [403, 404],
    (*OPERATION, "responses", "409"): {"$ref": "#/components/responses/NotFound"},
}


@pytest.fixture
def service(mock):
    """The mock, behind a server that changes its answers."""

    def relay(handler):
        names = "Authorization", "X-Organization-Id", "Content-Type"
        headers = {name: handler.headers[name] for name in names if name in handler.headers}
        answer = upstream.post(mock.base_url + handler.path, headers=headers, content=handler.body)
        status, body = answer.status_code, {"detail": {"reason": "refused"}}
        if status == 200:
            body = edited(answer.json(), {"judge.updated_by.last_name": None, "judge.region": "eu"})
            body["judge"].pop("knowledge_file_id", None)
        elif status == 404 and f"/{mock.project_id}/" not in handler.path:
            status = 403
        elif status == 404 and f"/{AGENT}/" in handler.path:
            status = 409
        handler.wfile.write(reply(body, status, content_type="application/json"))

    with httpx.Client() as upstream, Wire(relay) as server:
        yield server


def test_one_quick_run_gives_every_edit(service, tmp_path):
    def regenerate(spec):
        (tmp_path / "openapi/openapi.yaml").write_text(json.dumps(spec))
        result = python(tmp_path / "scripts/generate.py")
        assert result.returncode == 0, result.stderr

    read, first_run, second_run, accepting_run = blocks("docs/first-run.md", "console")
    env = os.environ | {
        "PYTHONPATH": package_path(checkout(tmp_path)),
        "JUDGMENT_API_URL": service.url,
        "JUDGE_ID": AGENT,
    }
    uncorrected = edited(SPEC, UNCORRECTED)
    regenerate(uncorrected)
    assert follow(read, env, tmp_path) == [0]
    assert follow(first_run, env, tmp_path) == [1]
    assert follow(accepting_run, env, tmp_path) == [0]

    regenerate(edited(uncorrected, CORRECTIONS))
    assert follow(second_run, env, tmp_path) == [0]
