"""Ways to plant a fault in the mock's service. Each registers it with the rule that must trip."""

import json
import re
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from judge_conformance._contract.operation import JUDGE_ID
from judge_conformance.mock._service import Refusal
from support import edited

FAULTS = {}
IN_FLIGHT = []
"""The requests of the burst that is being answered, in a run with no sockets."""


class Fault(NamedTuple):
    rule: str
    steps: dict

    def plant(self, service, monkeypatch):
        for step, replacement in self.steps.items():
            monkeypatch.setattr(service, step, partial(replacement, getattr(service, step)))


def refuse(status=400):
    raise Refusal(status, "planted", "Planted.")


def register(rule, name, step, replacement):
    """Replace a step of the service. The replacement gets the real step, then its arguments.

    A fault with two parts is registered twice under one name.
    """
    steps = FAULTS.setdefault(name, Fault(rule, {})).steps
    assert step not in steps, name
    steps[step] = replacement


def _decorator(step, wrap):
    def for_rule(rule, name=None):
        return lambda change: register(rule, name or change.__name__, step, partial(wrap, change))

    return for_rule


def replaces(step, rule, name=None):
    return _decorator(step, lambda function, *args: function(*args))(rule, name)


def waives(step, rule):
    """The function says when the check is left out."""

    def check(is_waived, real, value):
        if not is_waived(value):
            real(value)

    return _decorator(step, check)(rule)


def _body(change, real, content):
    with suppress(ValueError, TypeError, AttributeError, KeyError):
        content = json.dumps(change(json.loads(content))).encode()
    return real(content)


def _version(change, real, content):
    return _body(lambda body: body | {"version": change(body["version"])}, real, content)


def _part(change, real, content):
    return _version(lambda parts: {key: change(v) for key, v in parts.items()}, real, content)


def _selection(change, real, history, version):
    return real(history, change(version))


def _numbers(change, real, history, version):
    if isinstance(version, dict):
        major, minor = change(version["major"], version["minor"])
        version = {"major": major, "minor": minor}
    return real(history, version)


def _answer(changes_for, real, *args):
    document = real(*args)
    return edited(document, changes_for(document["judge"]) or {})


def _url(change, real, document):
    definition = real(document)["judge"]["definition"] or {}
    if "code_url" not in definition:
        return document
    return edited(document, {"judge.definition.code_url": change(definition["code_url"])})


def _text(change, real, status, document):
    reply = real(status, document)
    return reply._replace(body=change(reply.body.decode()).encode()) if status == 200 else reply


# These change the request before it is validated.
reads_body = _decorator("parse", _body)
reads_version = _decorator("parse", _version)
reads_part = _decorator("parse", _part)
# These change which version is looked up.
selects = _decorator("select", _selection)
selects_numbers = _decorator("select", _numbers)
# These change a 200: its fields (given the judge), its URL or its text.
answers = _decorator("lookup", _answer)
links = _decorator("link", _url)
sends = _decorator("encode", _text)


def wrong_fields(rule, name, changes, version=None):
    """In every answer, or only in those for one (judge id, minor version)."""

    @answers(rule, name)
    def changes_for(judge):
        return changes if version in (None, (judge["id"], judge["judge_minor_version"])) else {}


def wrong_errors(rule, name, status, extra):
    """Add fields to the error bodies of one status."""

    @replaces("encode", rule, name)
    def with_extra(real, sent_status, document):
        return real(sent_status, document | extra if sent_status == status else document)


def wrong_reply(rule, name, change=bytes, **headers):
    """Change the bytes of every 200, and add headers to it."""

    @replaces("encode", rule, name)
    def changed(real, status, document):
        reply = real(status, document)
        if status != 200:
            return reply
        added = {key.replace("_", "-"): value for key, value in headers.items()}
        return reply._replace(body=change(reply.body), headers={**reply.headers, **added})


def wrong_status(rule, name, step, status):
    @replaces(step, rule, name)
    def restated(real, *args):
        try:
            return real(*args)
        except Refusal:
            refuse(status)


def wrong_pattern(rule, name, old, new, match=re.fullmatch):
    pattern = JUDGE_ID.get("pattern")
    assert old in pattern

    @replaces("check_id", rule, name)
    def check(real, judge_id):
        if not match(pattern.replace(old, new), judge_id):
            refuse()
