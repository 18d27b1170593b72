import copy
from xml.etree import ElementTree

import pytest
from faults import FAULTS

from judge_conformance._cli import main


class Run:
    def __init__(self, status, output, junit):
        self.status, self.output = status, output
        self.xml = junit.read_text() if junit.exists() else "<none/>"
        self.cases = {c.get("name"): c for c in ElementTree.fromstring(self.xml).iter("testcase")}

    def having(self, element):
        return {name for name, case in self.cases.items() if case.find(element) is not None}


@pytest.fixture
def plant(mock, monkeypatch):
    """Plant a fault in the shared mock, on a copy of its judges."""
    monkeypatch.setattr(mock._service, "judges", copy.deepcopy(mock._service.judges))

    def plant(name):
        for planting in FAULTS[name][1]:
            planting(mock._service, monkeypatch)

    return plant


@pytest.fixture
def run(mock, capsys, tmp_path):
    """`judge-conformance run`, by default against the shared mock as if it were live."""

    def run(*args, url=mock.base_url, judges=mock.judge_ids):
        junit = tmp_path / "report.xml"
        target = ["--base-url", url, "--judge-id", *judges]
        status = main(["run", *target, "--junit", str(junit), *args])
        return Run(status, "".join(capsys.readouterr()), junit)

    return run
