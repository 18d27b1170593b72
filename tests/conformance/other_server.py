"""A second server. It shares no logic with the mock and differs wherever the page allows: 422 and
403, 422 for an unknown version too, extra fields, plain-text errors, S3-style URLs, sparse
versions, a judge with nothing in production, and validation before authentication."""

import json
import re
import time
import uuid
from urllib.parse import parse_qsl, unquote

from judge_conformance._contract.operation import JUDGE_ID, PARAMETERS, REQUEST, VERSION_NAMES
from judge_conformance.mock._service import API_KEY, ORGANIZATION_ID, PROJECT_ID, pack
from support import AGENT, BUILT_IN, CODE, CONDITION, edited
from wire import Wire, reply

JUDGES = [AGENT, CODE, CONDITION]


class OtherServer(Wire):
    """Correct as it stands. A subclass overrides a method to flake, change or go wrong."""

    def __init__(self):
        super().__init__(self.play)
        self.versions = {AGENT: [(1, 0), (1, 7), (14, 3)], CODE: [(3, 2)], CONDITION: [(0, 1)]}
        self.production = {AGENT: (1, 7), CONDITION: (0, 1)}

    def play(self, handler):
        step = self.interfere(len(self.seen), handler) or self.answer(handler)
        handler.wfile.write(step) if isinstance(step, bytes) else step(handler)

    def interfere(self, count, handler):
        """What to send in place of the answer to the request of this number, if anything."""

    def answer(self, handler):
        if handler.command == "GET":
            return reply(self.bundle())
        _, _, _, project_id, _, judge_id, _ = map(unquote, handler.path.split("/", 6))
        if not judge_id.isprintable():
            return reply(b"no route", 404)
        try:
            body = json.loads(handler.body)
        except ValueError:
            return reply(b"bad JSON", 400)
        if not self.is_valid(body) or not self.is_id(judge_id):
            return reply(b"invalid", 422)
        if not self.fits_later_additions(handler, body):
            return reply(b"invalid", 422)
        sent = handler.headers["Authorization"], handler.headers["X-Organization-Id"]
        if not self.is_allowed(*sent):
            return reply(b"not allowed", 403)
        if project_id != PROJECT_ID or judge_id not in self.versions:
            return reply(b"not found", 404)
        version = self.select(judge_id, body.get("version", "latest"))
        if version not in self.versions[judge_id]:
            return reply(b"no such version", 422)
        changes = self.changes(judge_id, version, body.get("include_code_url"))
        document = edited(next(iter(BUILT_IN[judge_id].values())), changes)
        return reply(document, content_type="Application/JSON; charset=UTF-8")

    def is_id(self, judge_id):
        return re.fullmatch(JUDGE_ID.get("pattern"), judge_id)

    def is_part(self, value):
        return type(value) is int and 0 <= value < 2**53

    def is_valid(self, body):
        if not isinstance(body, dict) or not isinstance(body.get("include_code_url", False), bool):
            return False
        version = body.get("version", "latest")
        if isinstance(version, dict):
            return self.is_part(version.get("major")) and self.is_part(version.get("minor"))
        return version in VERSION_NAMES

    def fits_later_additions(self, handler, body):
        """So that this server stays correct when the spec gains a body field or a parameter."""
        sent = {
            "query": parse_qsl(handler.path.partition("?")[2], keep_blank_values=True),
            "header": handler.headers.items(),
            "cookie": parse_qsl(handler.headers.get("Cookie", "").replace("; ", "&"), True),
        }
        values = [(p.schema, value) for p in PARAMETERS for value in p.decode(sent[p.location])]
        values += [
            (REQUEST.field(n), body[n]) for n in body.keys() - {"version", "include_code_url"}
        ]
        return all(schema.allows(value) for schema, value in values)

    def is_allowed(self, authorization, organization):
        return (authorization, organization) == (f"Bearer {API_KEY}", ORGANIZATION_ID)

    def select(self, judge_id, asked):
        if isinstance(asked, dict):
            return int(asked["major"]), int(asked["minor"])
        named = {"latest": self.versions[judge_id][-1], "production": self.production.get(judge_id)}
        return named.get(asked)

    def changes(self, judge_id, version, wants_url):
        changes = {
            "request_id": str(uuid.uuid4()),
            "judge.served_at": str(uuid.uuid4()),
            "judge.judge_version_id": str(version),
            "judge.judge_major_version": float(version[0]),
            "judge.judge_minor_version": version[1],
            "judge.is_latest": version == self.versions[judge_id][-1],
            "judge.is_production": version == self.production.get(judge_id),
        }
        changes["judge.definition.id"] = f"{judge_id}-{version}"
        if judge_id == AGENT:
            changes["judge.definition.prompt"] = f"The prompt of {version}"
        if judge_id == CODE and wants_url:
            changes["judge.definition.code_url"] = self.link(signed_ago=40 * 60)
        return changes

    def link(self, signed_ago):
        date = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() - signed_ago))
        query = f"X-Amz-Date={date}&X-Amz-Expires=3600&X-Amz-Signature={uuid.uuid4().hex}"
        return f"{self.url}/b.tgz?{query}"

    def bundle(self):
        return pack({"./scorer.py": b"# any source\n"})
