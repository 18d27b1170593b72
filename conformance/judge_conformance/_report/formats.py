"""A report as JUnit XML, JSON and Markdown."""

import json
from xml.etree import ElementTree

from .._engine.accepted import ACCEPT_FILES
from .._text import code_block
from .report import DIFFERENCES_TITLE, Report, Result

_JUNIT_ELEMENTS = {"failed": "failure", "not run": "error", "warning": "system-out"}


def as_junit(report: Report) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="judge-conformance")
    for result in report.results:
        suite.append(_test_case(result))
    if report.error:
        # Without this, a CI viewer would show a run that stopped early as green.
        case = ElementTree.SubElement(suite, "testcase", classname="run", name="run.complete")
        ElementTree.SubElement(case, "error", message=report.error)

    suite.set("tests", str(len(suite.findall("testcase"))))
    suite.set("failures", str(len(suite.findall("testcase/failure"))))
    suite.set("errors", str(len(suite.findall("testcase/error"))))
    suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
    suite.set("time", f"{report.seconds:.3f}")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _test_case(result: Result) -> ElementTree.Element:
    group = result.rule.partition(".")[0]
    case = ElementTree.Element("testcase", classname=group, name=result.rule)
    if result.outcome == "passed":
        return case
    element = ElementTree.SubElement(case, _JUNIT_ELEMENTS.get(result.outcome, "skipped"))
    element.text = "\n".join(result.lines)
    if result.outcome != "warning":  # JUnit has no warnings, so one is a pass with output.
        element.set("message", f"{result.outcome}: {result.note or result.text}")
    return case


def as_json(report: Report) -> str:
    renewal = report.renewal
    still_accepted = {*renewal.kept, *renewal.dropped} - set(renewal.gone)
    document = {
        "format": ACCEPT_FILES.format,
        "exit_status": report.exit_status,
        "error": report.error or None,
        "quick": report.quick,
        "seed": report.seed,
        "seconds": round(report.seconds, 3),
        "requests": report.requests,
        "validated": report.validated,
        "retried": report.retried,
        "edited_judges": report.edited_judges,
        "left_out": report.left_out,
        "variants_seen": report.variants_seen,
        "variants_not_seen": report.variants_not_seen,
        "rules": [_rule_entry(result) for result in report.results],
        "findings": [each.as_json() | {"outcome": how} for each, how in report.findings.items()],
        "still_accepted": [entry.as_json() for entry in sorted(still_accepted, key=str)],
        "accepted_but_gone": [entry.as_json() for entry in sorted(renewal.gone, key=str)],
        "differences": report.differences.as_json(),
    }
    return json.dumps(document, indent=2) + "\n"


def _rule_entry(result: Result) -> dict[str, object]:
    return {
        "name": result.rule,
        "basis": result.basis,
        "outcome": result.outcome,
        "note": result.note or None,
        "blocked_by": result.blocked_by or None,
        "violation": result.details or None,
    }


def as_markdown(report: Report) -> str:
    """Return the report for a CI summary. Text from a server or a user stands in code blocks."""
    kind = "quick" if report.quick else "full"
    verdict = {0: "passed", 1: "failed", 2: "gave no verdict"}[report.exit_status]
    blocks = [f"## The {kind} contract check {verdict}", code_block([report.headline])]
    for result in report.violations:
        blocks += [f"### {result.outcome.capitalize()}: `{result.rule}`", code_block(result.lines)]
    if report.results:
        rows = [f"| `{result.rule}` | {result.outcome} |" for result in report.results]
        table = "\n".join(["| Rule | Outcome |", "|---|---|", *rows])
        blocks += ["### About the run", code_block(report.remarks())]
        if report.differences:
            blocks += [f"### {DIFFERENCES_TITLE}", code_block(report.differences.lines())]
        blocks += ["<details><summary>Every rule</summary>", table, "</details>"]
    return "\n\n".join(blocks) + "\n"
