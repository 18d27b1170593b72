import copy
import itertools
import json
from fnmatch import fnmatchcase
from xml.etree import ElementTree

import httpx
import pytest
from faults import FAULTS
from planting import IN_FLIGHT

from judge_conformance._cli import main
from judge_conformance._engine import run as engine
from judge_conformance._engine import sender
from judge_conformance._engine.compression import inflate
from judge_conformance._engine.exchange import Response
from judge_conformance._engine.request import Download, credentials
from support import WORDS_IN_ACCEPT_FILES, edited


class Run:
    def __init__(self, status, output, folder):
        self.status, self.output = status, output
        junit, report = folder / "report.xml", folder / "report.json"
        self.xml = junit.read_text() if junit.exists() else "<none/>"
        self.json = json.loads(report.read_text()) if report.exists() else {}
        for finding in self.json.get("findings", ()):
            for words in filter(None, map(finding.get, ["kind", "seen_in", "instead"])):
                assert any(fnmatchcase(words, each) for each in WORDS_IN_ACCEPT_FILES), words
        self.cases = {c.get("name"): c for c in ElementTree.fromstring(self.xml).iter("testcase")}

    def having(self, element):
        return {name for name, case in self.cases.items() if case.find(element) is not None}

    def outcome(self, name):
        return next(rule["outcome"] for rule in self.json["rules"] if rule["name"] == name)


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    for name in "RETRY_WAITS", "OUTAGE_WAITS":
        monkeypatch.setattr(sender, name, [0] * len(getattr(sender, name)))


@pytest.fixture
def accept_file(tmp_path):
    return tmp_path / "accepted.json"


@pytest.fixture
def plant(mock, monkeypatch):
    """Plant a fault in the shared mock, on a copy of its judges."""
    mock._service.judges = copy.deepcopy(mock._service.judges)
    monkeypatch.setattr("faults._ticks", itertools.count())  # Whichever tests ran before.
    return lambda name: FAULTS[name].plant(mock._service, monkeypatch)


@pytest.fixture
def no_sockets(mock, monkeypatch):
    """Runs call the mock's service directly, whatever their URL. Gives the list of requests."""
    sent = []

    class Direct:
        def __init__(self, target, timeout):
            self.credentials = credentials(target.api_key, target.organization_id)

        def send_together(self, requests):
            IN_FLIGHT[:] = requests
            responses = list(map(self.send, requests))
            IN_FLIGHT.clear()
            return responses

        def send(self, request):
            sent.append(request)
            if isinstance(request, Download):
                method, target = "GET", httpx.URL(request.url).raw_path.decode()
                headers, content = {}, b""
            else:
                method, target, content = "POST", request.path, request.content.encode()
                headers = {key.lower(): v for key, v in request.headers(self.credentials).items()}
            path, _, query = target.partition("?")
            reply = mock._service.answer(method, path, query, headers, content)
            headers = httpx.Headers(reply.headers)
            if isinstance(request, Download):
                return Response(reply.status, headers, reply.body)
            data, error = inflate(reply.body, headers.get("content-encoding", ""), 2**24)
            return Response(reply.status, headers, data, encoding_error=error)

    monkeypatch.setattr(engine, "Connection", Direct)
    return sent


@pytest.fixture
def run(mock, capsys, tmp_path):
    """`judge-conformance run`, by default against the shared mock as if it were live.

    It generates few inputs, which are slow. A test that needs them passes `--examples`.
    """

    def run(*args, url=mock.base_url, judges=mock.judge_ids):
        target = ["--base-url", url, "--judge-id", *judges]
        reports = ["--junit", f"{tmp_path}/report.xml", "--json", f"{tmp_path}/report.json"]
        status = main(["run", *target, *reports, "--examples", "3", *args])
        return Run(status, "".join(capsys.readouterr()), tmp_path)

    return run


@pytest.fixture
def serve(mock, no_sockets, monkeypatch):
    """Make the mock send these changes, wherever a response has a place for them."""
    changes = {}
    real = mock._service.lookup

    def lookup(*args):
        document = real(*args)
        for path, value in changes.items():
            try:
                document = edited(document, {path: value})
            except (LookupError, TypeError):
                continue
        return document

    def serve(new):
        changes.clear()
        changes.update(new)

    monkeypatch.setattr(mock._service, "lookup", lookup)
    return serve
