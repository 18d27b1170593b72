"""The examples in the docs run, and print what they say.

The longer guides have their tests in tools/: test_first_run, test_service_page and test_install.
"""

import os
import re

import pytest
import yaml
from faults import FAULTS
from planting import refuse
from test_faults import MISSED_BY_QUICK

from judge_conformance._contract.schema import SPEC
from judge_conformance._engine.plan import FULL_LIMIT, FULL_PER_JUDGE, QUICK_LIMIT, QUICK_PER_JUDGE
from judge_conformance._engine.settings import GENTLE_RATE
from support import AGENT, BUILT_IN, CODE, ROOT, blocks, edited, follow, save, shell


@pytest.mark.parametrize(
    "page", ["README.md", "docs/client.md", "docs/cache.md", "docs/mock.md", "docs/conformance.md"]
)
def test_python_examples(page, mock, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = "".join(blocks(page, "python"))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code) != []


def test_the_readmes_commands(mock, tmp_path):
    (transcript,) = blocks("README.md", "console")
    assert follow(transcript, os.environ, tmp_path) == [0, 1, 0, 0]


def test_the_ci_workflow(mock, tmp_path):
    (workflow,), (preparation,) = blocks("docs/ci.md", "yaml"), blocks("docs/ci.md", "sh")
    steps = [step["run"] for step in yaml.safe_load(workflow)["jobs"]["judges"]["steps"][3:]]
    published = tmp_path / "published.json"
    save(published, edited(SPEC, {"components.schemas.User.required": []}))
    env = os.environ | {
        "JUDGE_IDS": f"{AGENT} {CODE}",
        "SUITE_JUDGE_IDS": AGENT,
        "SPEC_URL": published.as_uri(),
        "QUICK": "yes",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
    }

    def status(script):
        return shell(script, env, tmp_path).returncode

    assert status(preparation) == 0
    (tmp_path / "acme/__init__.py").write_text("import a_framework_that_the_job_lacks")
    assert [status(script) for script in steps] == [0, 0, 0, 0]
    assert "quick contract check passed" in (tmp_path / "summary.md").read_text()
    select = mock._service.select
    mock._service.select = lambda *asked: select(*asked).changed(region="eu")
    assert status(steps[3]) == 0
    assert "Not selected: 1 rules" in (tmp_path / "summary.md").read_text()
    mock._service.select = lambda *asked: select(*asked).changed(name="[object Object]")
    assert status(steps[3]) == 1
    mock._service.select = select
    env["SUITE_FORBIDDEN"] = f"sibling/{AGENT}\nother-org/theirs/{CODE}"
    assert status(steps[3]) == 0
    mock._service.check_project = lambda project_id: (
        project_id in ("theirs", mock.project_id) or refuse(404)
    )
    assert status(steps[3]) == 1
    (tmp_path / "acme/_vendor/judges/extra.py").touch()
    mock.judge(AGENT).promote()
    save(published, edited(SPEC, {"components.schemas.Output.required": []}))
    assert [status(script) for script in steps[:3]] == [1, 1, 1]


def test_the_ci_workflows_time_limit_fits_its_judges():
    page = (ROOT / "docs/ci.md").read_text()
    minutes = (FULL_LIMIT + FULL_PER_JUDGE) / GENTLE_RATE / 60
    assert f"With four, a full run takes up to {minutes:.0f} minutes" in page
    assert FULL_PER_JUDGE / GENTLE_RATE == 120
    assert int(re.search(r"timeout-minutes: (\d+)", page)[1]) > minutes + 5


def test_the_page_prunes_a_deleted_judge(mock, tmp_path):
    (transcript,) = blocks("docs/ci.md", "console")
    assert shell(f"judge-client pull judges {AGENT} {CODE}", os.environ, tmp_path).returncode == 0
    mock.judge(CODE).delete()
    assert follow(transcript, os.environ, tmp_path) == [0]


def test_the_page_serves_the_reviewed_version(mock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert shell(f"judge-client pull judges {AGENT}", os.environ, tmp_path).returncode == 0
    mock.judge(AGENT).promote()
    names = {"JUDGE_ID": AGENT}
    exec(*blocks("docs/ci.md", "python"), names)
    names["cache"].close()
    served = names["entry"].judge
    assert served.judge_version_id == names["saved"]["judge"]["judge_version_id"]
    assert not served.is_production


def test_the_ci_workflow_calls_the_api_only_when_it_has_a_key():
    (workflow,) = blocks("docs/ci.md", "yaml")
    steps = yaml.safe_load(workflow)["jobs"]["judges"]["steps"]
    calling = [s for s in steps if re.search("client check|conformance run", s.get("run", ""))]
    assert ["env.USE_API == 'true'" in step["if"] for step in calling] == [True, True]


def test_links_lead_somewhere():
    for page in ROOT / "README.md", *(ROOT / "docs").iterdir():
        for name, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", page.read_text()):
            headings = re.findall(
                r"^#+ (.*)$", (page.parent / (name or page.name)).read_text(), re.M
            )
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in ["", *anchors], f"{page.name}: {name}#{anchor}"


def test_the_figures_of_a_quick_and_a_full_run():
    """test_suite and test_run hold a run to these limits, and test_faults plants each fault."""
    page = (ROOT / "docs/conformance.md").read_text()
    row = r"\| at most (\d+) \| at most (\d+) \| about (\d+) minutes \| (.*) \|"
    quick, full = re.findall(row, page)
    for figures, limit, per_judge in (
        (quick, QUICK_LIMIT, QUICK_PER_JUDGE),
        (full, FULL_LIMIT, FULL_PER_JUDGE),
    ):
        assert list(map(int, figures[:3])) == [limit, per_judge, round(limit / GENTLE_RATE / 60)]
    share_found = 100 * (1 - len(MISSED_BY_QUICK) / len(FAULTS))
    assert share_found > int(re.fullmatch(r"over (\d+)%", quick[3])[1])
    assert full[3] == "all"
    assert len(FAULTS) > int(re.search(r"planted over (\d+) faults", page)[1])
    headline = f"at most {QUICK_LIMIT} requests finds {quick[3]}"
    assert headline in " ".join((ROOT / "README.md").read_text().split())


def test_the_mocks_judges_and_every_page_are_listed():
    listed = re.findall(r"^\| `([0-9a-f-]{36})`", (ROOT / "docs/mock.md").read_text(), re.M)
    assert listed == list(BUILT_IN)[:4]  # A judge that is added for a new type needs no row.
    linked = re.findall(r"\| \[.*?\]\(docs/([\w.-]*)\) \|", (ROOT / "README.md").read_text())
    assert set(linked) == set(os.listdir(ROOT / "docs"))
