"""A second correct server. It shares no logic with the mock and differs wherever the page allows:
422 and 403, 422 for an unknown version too, extra fields, plain-text errors, S3-style URLs, sparse
versions, a judge with nothing in production, and validation before authentication."""

import json
import re
import uuid
from urllib.parse import unquote

from judge_conformance import _spec
from judge_conformance.mock._service import API_KEY, ORGANIZATION_ID, PROJECT_ID, pack
from support import AGENT, BUILT_IN, CODE, edited
from wire import reply

VERSIONS = {AGENT: [(1, 0), (1, 7), (14, 3)], CODE: [(3, 2)]}
PRODUCTION = {AGENT: (1, 7)}


def whole(value):
    return type(value) is int and 0 <= value < 2**53


def valid(body):
    if not isinstance(body, dict) or not isinstance(body.get("include_code_url", False), bool):
        return False
    version = body.get("version", "latest")
    if isinstance(version, dict):
        return whole(version.get("major")) and whole(version.get("minor"))
    return version in ("latest", "production")


def answer(handler):
    if handler.command == "GET":
        return reply(pack({"./scorer.py": b"# any source\n"}))
    _, _, _, project_id, _, judge_id, _ = map(unquote, handler.path.split("/"))
    if not judge_id.isprintable():
        return reply(b"no route", 404)
    try:
        body = json.loads(handler.body)
    except ValueError:
        return reply(b"bad JSON", 400)
    if not valid(body) or not re.fullmatch(_spec.JUDGE_ID["pattern"], judge_id):
        return reply(b"invalid", 422)
    sent = handler.headers["Authorization"], handler.headers["X-Organization-Id"]
    if sent != (f"Bearer {API_KEY}", ORGANIZATION_ID):
        return reply(f"{sent} is not allowed".encode(), 403)
    if project_id != PROJECT_ID or judge_id not in VERSIONS:
        return reply(b"not found", 404)
    named = {"latest": VERSIONS[judge_id][-1], "production": PRODUCTION.get(judge_id)}
    asked = body.get("version", "latest")
    version = named[asked] if isinstance(asked, str) else (asked["major"], asked["minor"])
    if version not in VERSIONS[judge_id]:
        return reply(b"no such version", 422)
    changes = {
        "request_id": str(uuid.uuid4()),
        "judge.served_at": str(uuid.uuid4()),
        "judge.judge_major_version": float(version[0]),
        "judge.judge_minor_version": version[1],
        "judge.is_latest": version == named["latest"],
        "judge.is_production": version == named["production"],
    }
    if judge_id == CODE and body.get("include_code_url"):
        query = f"X-Amz-Expires=3300&X-Amz-Signature={uuid.uuid4().hex}"
        changes["judge.definition.code_url"] = f"{handler.server.url}/b.tgz?{query}"
    document = edited(next(iter(BUILT_IN[judge_id].values())), changes)
    return reply(document, content_type="Application/JSON; charset=UTF-8")


def play(handler):
    handler.wfile.write(answer(handler))
