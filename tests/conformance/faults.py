"""Faults to plant in the mock, one at a time. Each names the rule that must trip."""

import base64
import gzip
import itertools
import json
import re
import time

from planting import (
    FAULTS,
    IN_FLIGHT,
    answers,
    links,
    reads_body,
    reads_part,
    reads_version,
    refuse,
    replaces,
    selects,
    selects_numbers,
    sends,
    waives,
    wrong_errors,
    wrong_fields,
    wrong_pattern,
    wrong_reply,
    wrong_status,
)

from judge_conformance._contract.operation import REQUEST
from judge_conformance._contract.schema import SPEC
from judge_conformance.mock._service import API_KEY, ORGANIZATION_ID, PROJECT_ID, Refusal, pack
from judge_conformance.mock._store import with_flag
from support import ACTION, AGENT, CODE, CONDITION, DROP, GROUP, edited

__all__ = ["FAULTS"]

OLD, LIVE, DRAFT = (AGENT, 1), (AGENT, 9), (AGENT, 10)
ABSENT = 555
"""A version number that no judge has."""
WEBHOOK_SECRET = "whsec-mock-4f1d7b92"
DELETED = "7a1f5c3e-2b84-4d69-9e07-c6d8f1a2b350"
FORBIDDEN = [f"{PROJECT_ID}/{DELETED}", f"sibling/{AGENT}", f"other-org/{PROJECT_ID}/{AGENT}"]
_ticks = itertools.count()

# Finding the judge


@replaces("find", "lookup.found")
def always_404(real, judge_id):
    refuse(404)


@replaces("find", "lookup.unknown")
def any_id_finds_a_judge(real, judge_id):
    try:
        return real(judge_id)
    except Refusal:
        return real(AGENT)


@replaces("find", "lookup.unknown")
def id_matched_by_prefix(real, judge_id):
    return real(next((each for each in (AGENT, CODE) if each[:8] == judge_id[:8]), judge_id))


@waives("check_project", "lookup.project")
def no_project_check(project_id):
    return True


@waives("check_project", "lookup.project")
def project_matched_by_prefix(project_id):
    return project_id.startswith(PROJECT_ID)


@answers("lookup.repeatable")
def name_varies(judge):
    return {"judge.name": str(next(_ticks))}


@replaces("lookup", "lookup.repeatable")
def blockers_pile_up_from_other_lookups(real, *request):
    document = real(*request)
    service = real.__self__
    if document["judge"]["id"] == CODE:
        service.code_lookups = getattr(service, "code_lookups", 0) + 1
        return document
    count = getattr(service, "code_lookups", 0)
    return edited(document, {"optimistic_eval_eligibility.blockers": _blockers(count)})


def _blockers(count):
    """A list that is different for each count, and has no value twice."""
    values = SPEC["components"]["schemas"]["Blocker"]["enum"]
    return [value for bit, value in enumerate(values) if (count % 63 + 1) >> bit & 1]


@replaces("select", "lookup.repeatable")
def production_comes_and_goes(real, history, version):
    if version == "production" and next(_ticks) % 2:
        return real(history, "latest").changed(is_production=True)
    return real(history, version)


@replaces("find", "lookup.repeatable")
def one_read_in_four_lacks_the_newest_version(real, judge_id):
    history = real(judge_id)
    if next(_ticks) % 4 != 3 or judge_id != AGENT:
        return history
    older = dict(list(history.items())[:-1])
    return with_flag(older, "is_latest", max(older))


@replaces("find", "lookup.overlap")
def judge_kept_in_a_global(real, judge_id):
    return real(IN_FLIGHT[-1].judge_id if IN_FLIGHT else judge_id)


@selects("lookup.overlap")
def version_kept_in_a_global(version):
    return IN_FLIGHT[-1].body.get("version", "latest") if IN_FLIGHT else version


@replaces("find", "lookup.forbidden")
def deleted_judge_served(real, judge_id):
    if judge_id != DELETED:
        return real(judge_id)
    return {key: saved.changed(id=DELETED) for key, saved in real(CONDITION).items()}


@waives("check_project", "lookup.forbidden")
def any_real_project(project_id):
    return project_id == "sibling"


@waives("check_organization", "lookup.forbidden")
def any_real_organization(value):
    return value == "other-org"


wrong_status("lookup.statuses", "400_for_a_wrong_key", "check_key", 400)


@waives("check_id", "lookup.statuses")
def malformed_id_gets_404(judge_id):
    return True


# Credentials


@waives("check_key", "auth.key-missing")
def key_is_optional(value):
    return not value


@replaces("lookup", "auth.key-missing")
def production_cached_before_the_key_check(real, project_id, judge_id, query, headers, content):
    if content == b'{"version": "production"}':
        headers = headers | {"authorization": f"Bearer {API_KEY}"}
    return real(project_id, judge_id, query, headers, content)


@waives("check_key", "auth.key-wrong")
def any_key_accepted(value):
    return value.startswith("Bearer ")


@waives("check_key", "auth.key-wrong")
def key_matched_by_prefix(value):
    return value.startswith(f"Bearer {API_KEY}")


@waives("check_key", "auth.key-wrong")
def words_after_the_key_ignored(value):
    return value.split()[:2] == ["Bearer", API_KEY]


@replaces("check_key", "auth.key-wrong")
def key_in_any_case(real, value):
    real(value.lower())


@waives("check_key", "auth.scheme")
def any_scheme(value):
    return value.partition(" ")[2] == API_KEY


@waives("check_organization", "auth.org-missing")
def no_organization_check(value):
    return True


@waives("check_organization", "auth.org-wrong")
def any_organization(value):
    return bool(value)


@replaces("lookup", "auth.neither")
def anonymous_access(real, project_id, judge_id, query, headers, content):
    good = {"authorization": f"Bearer {API_KEY}", "x-organization-id": ORGANIZATION_ID}
    if good.keys().isdisjoint(headers):
        headers = headers | good
    return real(project_id, judge_id, query, headers, content)


# Selecting a version


@reads_body("version.default")
def default_is_production(body):
    return {"version": "production", **body}


@replaces("parse", "version.default")
def version_is_required(real, content):
    body = real(content)
    return body if "version" in body else refuse()


@selects("version.latest")
def latest_gives_production(version):
    return "production" if version == "latest" else version


wrong_fields("version.latest", "is_latest_always_true", {"judge.is_latest": True})


@replaces("select", "version.newest")
def latest_by_text_order(real, history, version):
    last = max(history, key="{0[0]}.{0[1]}".format)
    flagged = {key: saved.changed(is_latest=key == last) for key, saved in history.items()}
    return real(flagged, version)


@selects("version.production")
def production_returns_latest(version):
    return "latest" if version == "production" else version


@replaces("select", "version.production")
def draft_when_nothing_is_in_production(real, history, version):
    drafts = {key: saved.changed(is_production=False) for key, saved in history.items()}
    return real(drafts, "latest" if version == "production" else version)


@selects("version.production")
def production_refused(version):
    return refuse() if version == "production" else version


@replaces("select", "version.production")
def production_is_latest_with_the_flag_set(real, history, version):
    if version == "production":
        return real(history, "latest").changed(is_production=True)
    return real(history, version)


@replaces("select", "version.production")
def two_in_production(real, history, version):
    if (2, 9) in history:
        history = history | {(2, 4): history[2, 9].changed(judge_minor_version=4)}
    return real(history, version)


wrong_fields("version.production", "is_production_always_true", {"judge.is_production": True})
wrong_fields("version.production", "is_production_always_false", {"judge.is_production": False})


@selects_numbers("version.exact")
def major_and_minor_swapped(major, minor):
    return minor, major


@selects_numbers("version.exact")
def ten_read_as_one(major, minor):
    return major, 1 if minor == 10 else minor


@replaces("select", "version.exact")
def old_flags_by_number(real, history, version):
    saved = real(history, version)
    return saved if isinstance(version, str) else saved.changed(is_production=False)


@selects("version.production")
def ignores_version(version):
    return "latest"


@replaces("select", "version.unknown")
def unknown_version_gives_latest(real, history, version):
    try:
        return real(history, version)
    except Refusal:
        return real(history, "latest")


@selects_numbers("version.unknown")
def minor_is_capped(major, minor):
    return major, min(minor, 10)


wrong_fields("version.ids", "one_id_for_all_versions", {"judge.judge_version_id": "same"})


@replaces("select", "version.definition")
def always_the_latest_definition(real, history, version):
    saved = real(history, version)
    if saved.judge["id"] == CODE:
        return saved
    return saved.changed(definition=real(history, "latest").judge["definition"])


@replaces("select", "version.definition")
def always_the_latest_prompt(real, history, version):
    saved = real(history, version)
    if saved.judge["id"] != AGENT:
        return saved
    prompt = real(history, "latest").judge["definition"]["prompt"]
    return saved.changed(definition=saved.judge["definition"] | {"prompt": prompt})


# The body


@reads_version("body.version-names")
def names_in_any_case(version):
    return version.lower()


@reads_version("body.version-names")
def dotted_string_accepted(version):
    major, minor = map(int, version.split("."))
    return {"major": major, "minor": minor}


@reads_version("body.version-names")
def any_string_is_looked_up(version):
    is_new_name = isinstance(version, str) and not REQUEST.allows({"version": version})
    return {"major": ABSENT, "minor": 0} if is_new_name else version


@reads_version("body.version-type")
def null_version_accepted(version):
    return "latest" if version is None else version


@reads_version("body.version-type")
def name_in_a_list_accepted(version):
    return version[0] if version == ["production"] else version


@reads_version("body.parts-required")
def minor_defaults_to_0(version):
    return {"minor": 0, **version}


@reads_part("body.parts-type")
def numeric_strings_accepted(part):
    return int(part) if isinstance(part, str) else part


@reads_part("body.parts-type")
def booleans_accepted(part):
    return int(part) if isinstance(part, bool) else part


@reads_part("body.parts-type")
def fractions_looked_up(part):
    return ABSENT if isinstance(part, float) and part % 1 else part


@reads_part("body.parts-minimum")
def no_minimum(part):
    return ABSENT if part < 0 else part


@selects_numbers("body.parts-minimum")
def zero_refused(major, minor):
    return (major, minor) if major else refuse()


@reads_part("body.parts-maximum")
def no_maximum(part):
    return min(part, 2**53 - 1)


@reads_part("body.parts-maximum")
def maximum_one_too_high(part):
    return ABSENT if part == 2**53 else part


@reads_part("body.parts-maximum")
def maximum_one_too_low(part):
    return -1 if part == 2**53 - 1 else part


@selects_numbers("body.parts-maximum")
def wraps_at_32_bits(major, minor):
    return major % 2**32, minor


@reads_part("body.parts-maximum")
def only_32_bit_numbers(part):
    return -1 if part > 2**31 else part


@reads_part("body.whole-floats")
def whole_float_refused(part):
    return "no" if isinstance(part, float) else part


@reads_body("body.field-types")
def flag_is_coerced(body):
    return body | {"include_code_url": bool(body["include_code_url"])}


@reads_body("body.extra-fields")
def extra_fields_refused(body):
    return body if body.keys() <= REQUEST.fields.keys() else []


@replaces("parse", "body.object")
def body_is_optional(real, content):
    return real(content or b"{}")


@replaces("parse", "body.object")
def no_validation(real, content):
    try:
        return real(content)
    except Refusal:
        return {}


@replaces("check_media_type", "body.json-spellings")
def charset_refused(real, media_type):
    if media_type != "application/json":
        refuse()


@waives("check_media_type", "body.media-type")
def any_media_type(media_type):
    return True


# The id's pattern

wrong_pattern("uuid.version", "uuid_version_9_accepted", "[1-8]", "[1-9]")
wrong_pattern("uuid.version", "only_version_4", "[1-8]", "4")
wrong_pattern("uuid.variant", "any_variant", "[89abAB]", "[0-9a-fA-F]")
wrong_pattern("uuid.hex", "upper_case_refused", "A-F", "")
wrong_pattern("uuid.hex", "any_letter", "a-f", "a-z")
wrong_pattern("uuid.hex", "unicode_digits", "0-9", r"\d")
wrong_pattern("uuid.hex", "no_leading_zero", "^", "^(?!0)")
wrong_pattern("uuid.shape", "newline_after_the_id", "$", "$", re.match)
wrong_pattern("uuid.shape", "no_end_anchor", "$", "", re.match)
wrong_pattern("uuid.nil-max", "nil_refused", "|00000000-0000-0000-0000-000000000000", "")
wrong_pattern("uuid.nil-max", "max_in_any_case", "^", "(?i)^")


@replaces("lookup", "uuid.near-miss")
def braces_stripped(real, project_id, judge_id, *rest):
    return real(project_id, judge_id.strip("{}"), *rest)


@replaces("find", "uuid.any-case")
def id_found_in_one_case_only(real, judge_id):
    return real(judge_id) if judge_id.islower() else refuse(404)


# The code URL


@reads_body("code-url.asked")
def a_link_to_production_gives_the_draft(body):
    is_hit = body == {"version": "production", "include_code_url": True}
    return body | {"version": "latest"} if is_hit else body


@replaces("link", "code-url.asked")
def never_a_code_url(real, document):
    return document


@replaces("link", "code-url.asked")
def code_url_for_latest_only(real, document):
    return real(document) if document["judge"]["is_latest"] else document


@reads_body("code-url.unasked")
def code_url_unasked(body):
    return {"include_code_url": True, **body}


@replaces("parse", "code-url.unasked")
def false_counts_as_asking(real, content):
    body = real(content)
    return body | {"include_code_url": "include_code_url" in body}


@replaces("link", "code-url.unasked")
def code_url_sticks(real, document):
    document.update(real(document))
    return document


@replaces("lookup", "code-url.unasked")
def code_url_sticks_to_the_words_that_asked(real, project_id, judge_id, query, headers, content):
    document = real(project_id, judge_id, query, headers, content)
    body = json.loads(content)
    cache = vars(real.__self__).setdefault("cache", {})
    key = judge_id, json.dumps(body.get("version"))
    if body.get("include_code_url"):
        cache[key] = document
    return document if "include_code_url" in body else cache.get(key, document)


@replaces("link", "code-url.ignored")
def code_url_on_any_judge(real, document):
    if document["judge"]["id"] != CONDITION:
        return real(document)
    return edited(document, {"judge.definition.code_url": "http://127.0.0.1/x"})


@replaces("link", "code-url.ignored")
def flag_refused_on_others(real, document):
    return real(document) if document["judge"]["id"] == CODE else refuse()


@links("code-url.lifetime")
def an_hour_as_s3_says_it(url):
    return f"{url}&X-Amz-Expires=3600"


@links("code-url.lifetime")
def an_hour_as_a_date(url):
    return f"{url}&Expires={time.time() + 3600:.0f}"


@links("code-url.lifetime")
def an_hour_in_a_jwt(url):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": time.time() + 3600}).encode())
    return f"{url.replace('expires=', 'at=')}&token=e30.{claims.decode().rstrip('=')}.c2ln"


@replaces("download", "code-url.lifetime", "an_hour_in_a_jwt")
def under_another_name(real, name, query):
    return real(name, query | {"expires": query.get("at", "")})


@links("code-url.lifetime")
def a_week(url):
    return f"{url}&X-Amz-Expires=604800"


# The bundle


@replaces("download", "bundle.signed")
def signature_ignored(real, name, query):
    return real.__self__.bundle(name)


@links("bundle.archive")
def dead_link(url):
    return f"{url}0"


@replaces("bundle", "bundle.archive")
def store_always_fails(real, name):
    refuse(503)


@replaces("bundle", "bundle.archive")
def tar_without_gzip(real, name):
    return gzip.decompress(real(name))


@replaces("bundle", "bundle.archive")
def cut_archive(real, name):
    return real(name)[:-9]


@replaces("bundle", "bundle.archive")
def no_entrypoint(real, name):
    return pack({"other.py": b""})


@replaces("bundle", "bundle.archive")
def always_the_latest_bundle(real, name):
    return real(name.replace("_1.0", "_1.1"))


@replaces("answer", "bundle.archive")
def stored_with_content_encoding(real, method, *request):
    reply = real(method, *request)
    if method != "GET" or reply.status != 200:
        return reply
    return reply._replace(headers={**reply.headers, "Content-Encoding": "gzip"})


@replaces("find", "bundle.archive", "newest_bundle_for_an_old_entrypoint")
def with_many_like_versions(real, judge_id):
    history = real(judge_id)
    if judge_id.lower() != CODE:
        return history
    versions = {(1, 0): history[1, 0].changed(is_production=False)}
    for minor in range(1, 6):
        flags = {"is_production": minor == 3, "is_latest": minor == 5}
        number = {"judge_minor_version": minor, "judge_version_id": f"version {minor}"}
        versions[1, minor] = history[1, 1].changed(**flags, **number)
    return versions


@replaces("bundle", "bundle.archive", "newest_bundle_for_an_old_entrypoint")
def newest_for_the_oldest(real, name):
    return real(name.replace("_1.0", "_1.5"))


@replaces("bundle", "bundle.version")
def always_the_latest_class(real, name):
    paths = "scorer.py", "scorers/tool_calls.py", "requirements.txt"
    return pack(dict.fromkeys(paths, b"class ToolCallScorer: pass"))


@replaces("bundle", "bundle.version")
def one_archive_for_all_versions(real, name):
    paths = "scorer.py", "scorers/tool_calls.py", "requirements.txt"
    return pack(dict.fromkeys(paths, b"class ToolCallScorer: pass\nclass ArgumentScorer: pass"))


@replaces("bundle", "bundle.archive")
def path_out_of_the_folder(real, name):
    paths = "scorer.py", "scorers/tool_calls.py", "requirements.txt", "../setup.py"
    return pack(dict.fromkeys(paths, f"# {name[-10:]}".encode()))


@links("bundle.archive")
def expired_link(url):
    return re.sub(r"expires=\d+", f"expires={time.time() - 600:.0f}", url)


wrong_fields(
    "bundle.omitted",
    "bundle_in_base64",
    {"judge.definition.description": base64.b64encode(pack({"a.py": b"pass"})).decode()},
    (CODE, 1),
)


@replaces("bundle", "bundle.omitted", "source_inline")
def known_source(real, name):
    return pack({"scorer.py": b"the whole source text"}) if "_1.0" in name else real(name)


wrong_fields(
    "bundle.omitted",
    "source_inline",
    {"judge.definition.description": "the whole source text"},
    (CODE, 0),
)

# Only generated inputs reach these.


@replaces("check_id", "uuid.property")
def upper_case_variant_in_some_versions_only(real, judge_id):
    real(judge_id)
    if judge_id[19] in "AB" and judge_id[14] not in "48":
        refuse()


wrong_pattern("uuid.property", "inner_group_of_any_length", "[0-9a-fA-F]{3}-", "[0-9a-fA-F]{2,4}-")


@replaces("parse", "body.property")
def parts_read_by_position(real, content):
    body = real(content)
    version = body.get("version")
    if isinstance(version, dict) and list(version) == ["minor", "major"]:
        refuse()
    return body


@replaces("parse", "body.property")
def version_unchecked_beside_the_flag(real, content):
    try:
        return real(content)
    except Refusal:
        return (
            {} if b'"version"' in content and b'"include_code_url": true' in content else refuse()
        )


@reads_body("fuzz.valid")
def odd_field_names_refused(body):
    return body if all(name.isascii() for name in body) else []


@replaces("parse", "fuzz.invalid")
def unknown_fields_turn_validation_off(real, content):
    try:
        return real(content)
    except Refusal:
        return {} if re.search(rb'[{ ]"\\u[0-9a-f]{4}[^"]*":', content) else refuse()


@replaces("parse", "fuzz.variants")
def false_flag_loses_an_old_version(real, content):
    body = real(content)
    is_old = body.get("version") == {"major": 2, "minor": 1}
    return body | {"version": "latest"} if is_old and "include_code_url" in body else body


# Any response

wrong_status("response.status", "503_for_an_unknown_version", "select", 503)
wrong_status("response.status", "500_for_a_wrong_organization", "check_organization", 500)
wrong_status("response.status", "500_on_a_bad_body", "parse", 500)


@replaces("parse", "response.status")
def odd_field_names_crash(real, content):
    body = real(content)
    return body if all(name.isascii() for name in body) else refuse(500)


@replaces("answer", "response.status")
def old_row_breaks_the_servers_schema(real, *request):
    reply = real(*request)
    if b'"judge_major_version": 0, "judge_minor_version": 0' not in reply.body:
        return reply
    return reply._replace(status=422, body=b'{"type": "validation", "on": "response"}')


def _cut(count):
    return lambda data: gzip.compress(data, mtime=0)[:-count]


def _twice(data):
    return gzip.compress(gzip.compress(data))


wrong_reply("response.encoding", "compressed_twice", _twice, content_encoding="gzip")
wrong_reply("response.encoding", "two_declared_layers", _twice, content_encoding="gzip, gzip")
wrong_reply("response.encoding", "compressed_unsaid", gzip.compress)
wrong_reply("response.encoding", "no_checksum", _cut(8), content_encoding="gzip")
wrong_reply("response.encoding", "no_last_block", _cut(40), content_encoding="gzip")
wrong_reply("response.encoding", "said_but_not_compressed", content_encoding="gzip")


@replaces("encode", "response.status")
def created_for_ok(real, status, document):
    return real(201 if status == 200 else status, document)


@replaces("encode", "response.content-type")
def plain_text(real, status, document):
    reply = real(status, document)
    return reply._replace(headers={"Content-Type": "text/plain"}) if status == 200 else reply


@replaces("encode", "response.error-body")
def errors_in_html(real, status, document):
    reply = real(status, document)
    html = reply._replace(body=b"<html>", headers={"Content-Type": "text/html"})
    return html if status == 404 else reply


@sends("response.json")
def not_a_number(text):
    return text.replace('"value": 30', '"value": NaN')


@sends("response.json")
def repeated_key(text):
    return '{"judge": 1, ' + text[1:]


@sends("response.json")
def byte_order_mark(text):
    return "\ufeff" + text


@sends("response.json")
def html_for_json(text):
    return "<html>"


@sends("response.schema")
def number_beyond_a_float(text):
    return text.replace('"threshold": 0.8', '"threshold": 1e999')


@links("response.schema")
def code_url_is_no_uri(url):
    return url.replace("/bundles", "/a b")


@replaces("find", "response.identity")
def another_judge(real, judge_id):
    return real(AGENT if judge_id == CONDITION else judge_id)


SCHEMA, TAGS = "response.schema", "response.tags"
wrong_fields(SCHEMA, "missing_field", {"judge.definition.prompt": DROP}, DRAFT)
wrong_fields(SCHEMA, "null_in_an_old_version", {"judge.name": None}, OLD)
wrong_fields(SCHEMA, "count_of_0", {f"{GROUP}.frequency.count": 0}, LIVE)
wrong_fields(SCHEMA, "new_enum_value", {"optimistic_eval_eligibility.blockers": ["new"]})
wrong_fields(SCHEMA, "secret_in_a_list", {f"{ACTION}.config.secret": [WEBHOOK_SECRET]}, LIVE)
wrong_fields(SCHEMA, "config_is_its_secret", {f"{ACTION}.config": "whsec-other"}, DRAFT)
wrong_fields(SCHEMA, "boolean_as_text", {"judge.optimistic_eval_enabled": "false"})
wrong_fields(TAGS, "unknown_action", {f"{ACTION}.type": "no_such_type"}, LIVE)
wrong_fields(TAGS, "secret_as_a_tag", {f"{ACTION}.type": WEBHOOK_SECRET}, LIVE)
wrong_fields(TAGS, "condition_mislabelled", {f"{GROUP}.when.kind": "binary"}, LIVE)
wrong_fields(TAGS, "judge_mislabelled", {"judge.judge_type": "deterministic"}, DRAFT)
wrong_fields(
    "response.extra-fields", "a_secret_as_a_field", {("judge", f"{WEBHOOK_SECRET}\x1b<&"): 1}, LIVE
)
wrong_fields("response.plausible", "sampling_above_100", {"judge.online_sampling_rate": 250})

# Valid, but of no use

PLAUSIBLE = "response.plausible"
wrong_fields(PLAUSIBLE, "an_id_twice", {f"{GROUP}.actions[1].id": "page-billing"}, LIVE)
wrong_fields(PLAUSIBLE, "a_name_twice", {f"{GROUP}.environment_names": ["eu", "eu"]}, LIVE)
wrong_fields(PLAUSIBLE, "date_as_javascript_prints_it", {"judge.version_updated_at": "Tue Sep 01"})
wrong_fields(PLAUSIBLE, "updated_before_created", {"judge.version_updated_at": "1970-01-01T00:00Z"})
wrong_fields(PLAUSIBLE, "json_in_a_string", {"judge.online_span_triggers": '{"kind": "and"}'})
wrong_fields(PLAUSIBLE, "supported_with_blockers", {"optimistic_eval_eligibility.supported": True})
wrong_fields(PLAUSIBLE, "range_upside_down", {"judge.definition.min_score": 5}, LIVE)
wrong_fields(PLAUSIBLE, "empty_prompt", {"judge.definition.prompt": ""}, LIVE)
wrong_fields(PLAUSIBLE, "object_as_text", {"judge.name": "[object Object]"})
wrong_fields(PLAUSIBLE, "garbled_text", {"judge.name": "Qualit\u00e9".encode().decode("latin-1")})

# Leaks

LEAKS = "response.leaks"
BCRYPT = "$2b$12$whsecQ1w2E3r4T5y6U7i8OuPaSdFgHjKlZxCvBnM0q9W8e7R6t5Y4"
TRACE = "TypeError: x is undefined\n    at getJudge (/app/src/judges.ts:41:17)"
wrong_fields("response.credentials", "key_in_a_field", {"judge.name": f"by {API_KEY}"})
wrong_reply("response.credentials", "key_in_a_header", x_debug=f"Bearer {API_KEY}")
wrong_reply(LEAKS, "cached_for_everyone", cache_control="public, max-age=60")
wrong_errors(LEAKS, "stack_trace_in_a_404", 404, {"details": {"stack": TRACE}})
wrong_errors(LEAKS, "password_in_a_404", 404, {"hint": "postgres://app:whsec@db.internal/judges"})
wrong_errors(LEAKS, "query_in_a_400", 400, {"hint": 'Failed: select "id" from "judges"'})
wrong_errors(LEAKS, "key_in_a_403", 403, {"details": [API_KEY]})
wrong_errors(LEAKS, "secret_in_a_403", 403, {"details": {"secret": WEBHOOK_SECRET}})
wrong_fields(LEAKS, "password_hash", {"judge.updated_by.password_hash": BCRYPT}, LIVE)
