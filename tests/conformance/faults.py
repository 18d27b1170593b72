"""Faults to plant in the mock, one at a time: a name, the rule that must trip, and the planting."""

import base64
import gzip
import json
import re
import time
from contextlib import suppress

from starlette.responses import Response

from judge_conformance import _spec
from judge_conformance.mock import _server
from judge_conformance.mock._service import API_KEY, ORGANIZATION_ID, PROJECT_ID, Refusal, pack
from support import ACTION, AGENT, CODE, CONDITION, DROP, GROUP, edited

FAULTS = {}
PATTERN = _spec.JUDGE_ID["pattern"]


def fault(rule, name, *plantings):
    assert name not in FAULTS
    FAULTS[name] = rule, plantings


def step(method, replacement):
    """Replace one step of the service. The replacement is handed the real one first."""

    def plant(service, monkeypatch):
        real = getattr(service, method)
        monkeypatch.setattr(service, method, lambda *args: replacement(real, *args))

    return plant


def refuse(status=400):
    raise Refusal(status, "planted", "Planted.")


def waived(method, when=lambda *args: True):
    return step(method, lambda real, *args: None if when(*args) else real(*args))


def status(method, new):
    def restated(real, *args):
        try:
            return real(*args)
        except Refusal:
            refuse(new)

    return step(method, restated)


def pattern(old, new, match=re.fullmatch):
    assert old in PATTERN
    changed = PATTERN.replace(old, new)
    return step("check_id", lambda real, judge_id: match(changed, judge_id) or refuse())


def selecting(change):
    return step("select", lambda real, history, version: real(history, change(version)))


def numbers(change):
    def changed(version):
        if isinstance(version, str):
            return version
        return dict(
            zip(("major", "minor"), change(version["major"], version["minor"]), strict=True)
        )

    return selecting(changed)


def reading(change):
    """Change the body before it is validated."""

    def parse(real, content):
        with suppress(ValueError, TypeError, AttributeError, KeyError):
            content = json.dumps(change(json.loads(content))).encode()
        return real(content)

    return step("parse", parse)


def reading_version(change):
    return reading(lambda body: {**body, "version": change(body["version"])})


def reading_parts(change):
    return reading_version(lambda version: {key: change(part) for key, part in version.items()})


def answering(changes, when=lambda judge: True):
    def lookup(real, *args):
        document = real(*args)
        return edited(document, changes) if when(document["judge"]) else document

    return step("lookup", lookup)


def only(judge_id, minor):
    return lambda judge: (judge["id"], judge["judge_minor_version"]) == (judge_id, minor)


def linking(change):
    def link(real, document):
        url = real(document)["judge"]["definition"] or {}
        if "code_url" not in url:
            return document
        return edited(document, {"judge.definition.code_url": change(url["code_url"])})

    return step("link", link)


def sending(change=lambda text: text, media_type="application/json", which=200, new_status=None):
    def plant(service, monkeypatch):
        real = _server._json

        def send(status, document, headers=None):
            if status != which:
                return real(status, document, headers)
            return Response(change(json.dumps(document)), new_status or status, None, media_type)

        monkeypatch.setattr(_server, "_json", send)

    return plant


def jwt(claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"


def or_latest(real, history, version):
    try:
        return real(history, version)
    except Refusal:
        return real(history, "latest")


def sticky(real, document):
    """Keeps the URL in the stored judge. The test restores the judges."""
    document.update(real(document))
    return document


ticks = iter(range(10**6))
LIVE, DRAFT = only(AGENT, 9), only(AGENT, 10)

# A table, one fault to a line.
# ruff: noqa: E501
# fmt: off
fault("lookup.found", "always 404", step("find", lambda real, _: refuse(404)))
fault("lookup.found", "201 for 200", sending(new_status=201))
fault("lookup.unknown", "any id finds a judge", step("find", lambda real, _: real(AGENT)))
fault("lookup.unknown", "id matched by prefix", step("find", lambda real, i: real(CODE if i[:8] == CODE[:8] else i)))
fault("lookup.project", "no project check", waived("check_project"))
fault("lookup.project", "project matched by prefix", waived("check_project", lambda p: p.startswith(PROJECT_ID)))
fault("lookup.repeatable", "name varies", step("lookup", lambda real, *a: edited(real(*a), {"judge.name": str(next(ticks))})))
fault("lookup.statuses", "400 for a wrong key", status("check_key", 400))
fault("lookup.statuses", "404 for a malformed id", waived("check_id"))

fault("auth.key-missing", "key is optional", waived("check_key", lambda value: not value))
fault("auth.key-wrong", "any key accepted", waived("check_key", lambda value: value.startswith("Bearer ")))
fault("auth.key-wrong", "key matched by prefix", waived("check_key", lambda value: value.startswith(f"Bearer {API_KEY}")))
fault("auth.key-wrong", "key in any case", step("check_key", lambda real, value: real(value.lower())))
fault("auth.scheme", "any scheme", waived("check_key", lambda value: value.endswith(API_KEY)))
fault("auth.org-missing", "no organization check", waived("check_organization"))
fault("auth.org-wrong", "any organization", waived("check_organization", bool))
fault("auth.org-wrong", "500 for a wrong organization", status("check_organization", 500))
fault("auth.neither", "anonymous access", step("lookup", lambda real, p, j, headers, c: real(p, j, headers if "authorization" in headers or "x-organization-id" in headers else {**headers, "authorization": f"Bearer {API_KEY}", "x-organization-id": ORGANIZATION_ID}, c)))

fault("version.default", "default is production", reading(lambda body: {"version": "production", **body}))
fault("version.default", "version is required", step("parse", lambda real, c: real(c) if b"version" in c else refuse()))
fault("version.latest", "latest gives production", selecting(lambda v: "production" if v == "latest" else v))
fault("version.latest", "is_latest always true", answering({"judge.is_latest": True}))
fault("version.newest", "latest by text order", selecting(lambda v: "production" if v == "latest" else v), answering({"judge.is_latest": True}, LIVE), answering({"judge.is_latest": False, "judge.version_created_at": "2027-01-01T00:00:00Z"}, DRAFT))
fault("version.production", "production returns latest", selecting(lambda v: "latest" if v == "production" else v))
fault("version.production", "production refused", selecting(lambda v: refuse() if v == "production" else v))
fault("version.production", "is_production always true", answering({"judge.is_production": True}))
fault("version.production", "is_production always false", answering({"judge.is_production": False}))
fault("version.exact", "major and minor swapped", numbers(lambda major, minor: (minor, major)))
fault("version.exact", "2.10 read as 2.1", numbers(lambda major, minor: (major, 1 if minor == 10 else minor)))
fault("version.exact", "old flags by number", step("select", lambda real, h, v: real(h, v) if isinstance(v, str) else edited(real(h, v), {"judge.is_production": False})))
fault("version.unknown", "ignores version", selecting(lambda v: "latest"))
fault("version.unknown", "unknown version gives latest", step("select", or_latest))
fault("version.unknown", "minor is capped", numbers(lambda major, minor: (major, min(minor, 10))))
fault("version.ids", "one id for all versions", answering({"judge.judge_version_id": "same"}))

fault("body.version-names", "names in any case", reading_version(str.lower))
fault("body.version-names", "dotted string accepted", reading_version(lambda v: dict(zip(("major", "minor"), map(int, v.split(".")), strict=True))))
fault("body.version-names", "any string is looked up", step("parse", lambda real, c: json.loads(c) if re.fullmatch(rb'{"version": "[^"]*"}', c) else real(c)))
fault("body.version-type", "null version accepted", reading_version(lambda v: "latest" if v is None else v))
fault("body.parts-required", "minor defaults to 0", reading_version(lambda v: {"minor": 0, **v}))
fault("body.parts-type", "numeric strings accepted", reading_parts(lambda p: int(p) if isinstance(p, str) else p))
fault("body.parts-type", "booleans accepted", reading_parts(lambda p: int(p) if isinstance(p, bool) else p))
fault("body.parts-type", "fractions looked up", reading_parts(lambda p: 555 if isinstance(p, float) else p))
fault("body.parts-minimum", "no minimum", reading_parts(lambda p: 555 if p < 0 else p))
fault("body.parts-minimum", "zero refused", numbers(lambda major, minor: (major, minor) if major else refuse()))
fault("body.parts-maximum", "no maximum", reading_parts(lambda p: min(p, 2**53 - 1)))
fault("body.parts-maximum", "maximum one too high", reading_parts(lambda p: 555 if p == 2**53 else p))
fault("body.parts-maximum", "maximum one too low", reading_parts(lambda p: -1 if p == 2**53 - 1 else p))
fault("body.parts-maximum", "wraps at 32 bits", numbers(lambda major, minor: (major % 2**32, minor)))
fault("body.whole-floats", "2.0 refused", reading_parts(lambda p: "no" if isinstance(p, float) else p))
fault("body.field-types", "flag is coerced", reading(lambda body: {**body, "include_code_url": bool(body["include_code_url"])}))
fault("body.extra-fields", "extra fields refused", reading(lambda body: body if set(body) <= {"version", "include_code_url"} else []))
fault("body.object", "body is optional", step("parse", lambda real, c: real(c or b"{}")))
fault("body.object", "500 on a bad body", status("parse", 500))
fault("body.json-spellings", "charset refused", step("check_media_type", lambda real, t: t == "application/json" or refuse()))
fault("body.media-type", "any media type", waived("check_media_type"))
fault("body.property", "only 32-bit numbers", reading_parts(lambda p: -1 if p > 2**31 else p))

fault("uuid.version", "UUID version 9 accepted", pattern("[1-8]", "[1-9]"))
fault("uuid.version", "only version 4", pattern("[1-8]", "4"))
fault("uuid.variant", "any variant", pattern("[89abAB]", "[0-9a-fA-F]"))
fault("uuid.hex", "upper-case UUID refused", pattern("A-F", ""))
fault("uuid.hex", "any letter", pattern("a-f", "a-z"))
fault("uuid.hex", "Unicode digits", pattern("0-9", r"\d"))
fault("uuid.shape", "newline after the id", pattern("$", "$", re.match))
fault("uuid.shape", "no end anchor", pattern("$", "", re.match))
fault("uuid.nil-max", "nil refused", pattern("|00000000-0000-0000-0000-000000000000", ""))
fault("uuid.nil-max", "max in any case", pattern("^", "(?i)^"))
fault("uuid.near-miss", "braces stripped", step("lookup", lambda real, p, j, *rest: real(p, j.strip("{}"), *rest)))
fault("uuid.any-case", "id found in one case only", step("find", lambda real, i: real(i) if i.islower() else refuse(404)))
fault("uuid.property", "no leading zero", pattern("^", "^(?!0)"))

fault("code-url.asked", "never a code_url", step("link", lambda real, document: document))
fault("code-url.asked", "code_url for latest only", step("link", lambda real, d: real(d) if d["judge"]["is_latest"] else d))
fault("code-url.unasked", "code_url unasked", reading(lambda body: {"include_code_url": True, **body}))
fault("code-url.unasked", "false counts as asking", reading(lambda body: {**body, "include_code_url": "include_code_url" in body}))
fault("code-url.unasked", "code_url sticks", step("link", sticky))
fault("code-url.ignored", "code_url on any judge", step("link", lambda real, d: edited(d, {"judge.definition.code_url": "http://127.0.0.1/x"}) if d["judge"]["id"] == CONDITION else real(d)))
fault("code-url.ignored", "flag refused on others", step("link", lambda real, d: real(d) if d["judge"]["id"] == CODE else refuse()))
fault("code-url.lifetime", "an hour, as S3 says it", linking(lambda url: f"{url}&X-Amz-Expires=3600"))
fault("code-url.lifetime", "an hour, as a date", linking(lambda url: f"{url}&Expires={time.time() + 3600:.0f}"))
fault("code-url.lifetime", "an hour, in a JWT", linking(lambda url: f"{url}&token={jwt({'exp': time.time() + 3600})}"))
fault("bundle.signed", "signature ignored", lambda service, patch: patch.setattr(service, "download", lambda name, query: service.bundle(name)))
fault("bundle.archive", "dead link", linking(lambda url: f"{url}0"))
fault("bundle.archive", "tar without gzip", step("bundle", lambda real, name: gzip.decompress(real(name))))
fault("bundle.archive", "cut archive", step("bundle", lambda real, name: real(name)[:-9]))
fault("bundle.archive", "no entrypoint", step("bundle", lambda real, name: pack({"other.py": b""})))
fault("bundle.version", "always the latest bundle", step("bundle", lambda real, name: real(name.replace("_1.0", "_1.1"))))
fault("bundle.omitted", "source inline", step("bundle", lambda real, name: pack({"scorer.py": b"the whole source text"})), answering({"judge.definition.code": "the whole source text"}, only(CODE, 0)))

fault("fuzz.valid", "odd field names crash", reading(lambda body: refuse(500) if set(body) - {"version", "include_code_url"} else body))
fault("fuzz.invalid", "no validation", step("parse", lambda real, content: {}))
fault("fuzz.variants", "wrong tag", answering({"judge.judge_type": "deterministic"}, lambda judge: judge["id"] == AGENT))

fault("response.status", "503 for an unknown version", status("select", 503))
fault("response.content-type", "text/plain", sending(media_type="text/plain"))
fault("response.json", "NaN", sending(lambda text: text.replace('"value": 30', '"value": NaN')))
fault("response.json", "repeated key", sending(lambda text: '{"judge": 1, ' + text[1:]))
fault("response.json", "BOM", sending(lambda text: "\ufeff" + text))
fault("response.json", "HTML", sending(lambda text: "<html>"))
fault("response.schema", "missing field", answering({"judge.definition.prompt": DROP}, DRAFT))
fault("response.schema", "null in an old version", answering({"judge.name": None}, only(AGENT, 1)))
fault("response.schema", "count of 0", answering({f"{GROUP}.frequency.count": 0}, LIVE))
fault("response.schema", "new enum value", answering({"optimistic_eval_eligibility.blockers": ["new"]}))
fault("response.schema", "secret of the wrong type", answering({f"{ACTION}.config.secret": ["whsec-mock-4f1d7b92"]}, LIVE))
fault("response.schema", "config flattened to its secret", answering({f"{ACTION}.config": "whsec-other"}, DRAFT))
fault("response.schema", "code_url is no URI", linking(lambda url: url.replace("/bundles", "/a b")))
fault("response.tags", "unknown action", answering({f"{ACTION}.type": "sms"}, LIVE))
fault("response.tags", "secret as a tag", answering({f"{ACTION}.type": "whsec-mock-4f1d7b92"}, LIVE))
fault("response.tags", "condition mislabelled", answering({f"{GROUP}.when.kind": "binary"}, LIVE))
fault("response.identity", "another judge", step("find", lambda real, i: real(AGENT if i == CONDITION else i)))
fault("response.models", "boolean as text", answering({"judge.online_session_scoring": "false"}))
fault("response.extra-fields", "the key as a field", answering({("judge", f"{API_KEY}\x1b<&"): 1}))
fault("response.plausible", "sampling above 100", answering({"judge.online_sampling_rate": 250}))
fault("response.error-body", "errors in HTML", sending(lambda text: "<html>", "text/html", which=404))
# fmt: on
