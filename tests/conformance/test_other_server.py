"""Both runs, over real HTTP, on a server that is correct, flaky, edited, down or faulty."""

import io
import random
import tarfile

import pytest
from other_server import JUDGES, OtherServer

from judge_conformance._contract.operation import is_judge_id
from judge_conformance.mock._service import API_KEY
from support import ACTION, AGENT, CODE, CONDITION, DROP
from wire import hang_up, reply, silence

BAD_GATEWAY = reply(b"<html>Bad Gateway</html>", 502)


@pytest.fixture(params=["quick", "full"])
def check(request, run):
    def check(server, *args):
        with server:
            quick = ["--quick"] if request.param == "quick" else []
            return run(*quick, *args, url=server.url, judges=JUDGES)

    check.limit = 70 if request.param == "quick" else 450
    return check


def test_correct(check):
    result = check(server := OtherServer())
    assert result.status == 0, result.output
    assert result.json["requests"] == len(server.seen) <= check.limit
    assert result.outcome("uuid.shape") == result.outcome("code-url.lifetime") == "passed"
    assert result.outcome("body.parts-maximum") == "inconclusive"
    assert "a malformed version and an unknown one both get 422" in result.output
    assert "response.extra-fields" in result.having("system-out")
    assert "Variants not seen: AnyCondition" in result.output


class Flaky(OtherServer):
    """The first request, the first download and one in twelve of the rest go wrong."""

    def __init__(self):
        super().__init__()
        self.random, self.errors, self.downloads = random.Random(4), 0, 0

    def interfere(self, count, handler):
        self.downloads += handler.command == "GET"
        is_first = count == 1 or (handler.command, self.downloads) == ("GET", 1)
        if not is_first and self.random.random() > 1 / 12:
            return None
        self.errors += 1
        kinds = BAD_GATEWAY, reply(b"", 503), hang_up(), hang_up(reply(b"x" * 99)[:-9])
        return silence if self.errors == 3 else kinds[self.errors % len(kinds)]


def test_flaky(check):
    result = check(server := Flaky(), "--timeout", "1")
    assert result.status == 0, result.output
    assert f"Retried: {server.errors} errors that went away" in result.output
    assert server.errors > 4


def publish(server):
    server.versions[AGENT].append((14, 4))


def promote(server):
    server.production[AGENT] = (14, 3)


def publish_and_promote_code(server):
    server.versions[CODE].append((3, 3))
    server.production[CODE] = (3, 3)


class Edited(OtherServer):
    def __init__(self, edit, at):
        super().__init__()
        self.edit, self.at = edit, at

    def interfere(self, count, handler):
        if count == self.at:
            self.edit(self)


@pytest.mark.parametrize(
    ("edit", "at", "judge_id"),
    [(publish, 25, AGENT), (promote, 20, AGENT), (publish_and_promote_code, 12, CODE)],
)
def test_edited(check, edit, at, judge_id):
    result = check(Edited(edit, at))
    assert result.status == 0, result.output
    assert result.json["edited_judges"] == [judge_id]
    assert f"Judge {judge_id} changed during the run" in result.output


class Down(OtherServer):
    def __init__(self, is_down):
        super().__init__()
        self.is_down = is_down

    def interfere(self, count, handler):
        return BAD_GATEWAY if self.is_down(count) else None


@pytest.mark.parametrize(
    ("is_down", "cause"),
    [
        (lambda count: True, "cannot reach"),
        (lambda count: count > 30, "went down during the run"),
        (lambda count: count % 2, "too unstable to judge"),
    ],
)
def test_down(check, is_down, cause):
    result = check(Down(is_down))
    assert (result.status, result.having("failure")) == (2, set())
    assert cause in result.output


def test_a_short_outage_is_sat_out(check):
    assert check(Down(lambda count: 30 <= count < 37)).status == 0


class OneRequestAlwaysFails(OtherServer):
    rule = "response.status"

    def interfere(self, count, handler):
        return hang_up() if handler.body == b'{"version": "latest"' else None


class TwoReplicasDisagree(OtherServer):
    rule = "lookup.repeatable"

    def changes(self, judge_id, *rest):
        changes = super().changes(judge_id, *rest)
        return changes | {"judge.name": f"replica {len(self.seen) % 2}"}


class MatchesOnlyTheMajor(OtherServer):
    rule = "version.unknown"

    def select(self, judge_id, asked):
        if isinstance(asked, str):
            return super().select(judge_id, asked)
        return max((v for v in self.versions[judge_id] if v[0] == asked["major"]), default=None)


class IgnoresWordsAfterTheKey(OtherServer):
    rule = "auth.key-wrong"

    def is_allowed(self, authorization, organization):
        is_right = (authorization or "").startswith(f"Bearer {API_KEY} ")
        return is_right or super().is_allowed(authorization, organization)


class TakesBooleansForNumbers(OtherServer):
    rule = "body.parts-type"

    def is_part(self, value):
        return isinstance(value, bool) or super().is_part(value)


class TakesAnyHexId(OtherServer):
    rule = "uuid.version"

    def is_id(self, judge_id):
        return is_judge_id(judge_id) or is_judge_id(f"{judge_id[:14]}4{judge_id[15:]}")


class DropsAField(OtherServer):
    rule = "response.schema"

    def changes(self, *args):
        return super().changes(*args) | {"judge.score_type": DROP}


class BadActionInProduction(OtherServer):
    rule = "response.tags"

    def changes(self, judge_id, version, wants_url):
        changes = super().changes(judge_id, version, wants_url)
        if judge_id == CODE and self.production.setdefault(CODE, (3, 2)) == version:
            changes |= {f"{ACTION}.type": "no_such_type", "judge.is_production": True}
        return changes


class FreshHourLongLinks(OtherServer):
    rule = "code-url.lifetime"

    def link(self, signed_ago):
        return super().link(signed_ago=60)


FAULTY = [each for each in OtherServer.__subclasses__() if hasattr(each, "rule")]


@pytest.mark.parametrize("faulty", FAULTY, ids=lambda each: each.__name__)
def test_faulty(check, faulty):
    result = check(faulty())
    assert (result.status, result.having("failure")) == (1, {faulty.rule}), result.output
    assert not result.having("error")


class Uploaded(OtherServer):
    """Its requirements file is a link, or is left out, as the vendor's uploader may have it."""

    def __init__(self, has_link):
        super().__init__()
        self.has_link = has_link

    def changes(self, judge_id, *rest):
        path = {"judge.definition.requirements_path": "requirements.txt"}
        return super().changes(judge_id, *rest) | (path if judge_id == CODE else {})

    def bundle(self):
        buffer, link = io.BytesIO(), tarfile.TarInfo("requirements.txt")
        link.type, link.linkname = tarfile.SYMTYPE, "../requirements.txt"
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for member in tarfile.TarInfo("scorer.py"), *([link] if self.has_link else []):
                archive.addfile(member)
        return buffer.getvalue()


@pytest.mark.parametrize(("has_link", "outcome"), [(True, "passed"), (False, "warning")])
def test_a_requirements_file_that_is_a_link_or_missing(run, has_link, outcome):
    with Uploaded(has_link) as server:
        result = run("--only", "bundle.archive", url=server.url, judges=[CODE, CONDITION])
    assert (result.status, result.outcome("bundle.archive")) == (0, outcome)
