"""A report as JUnit XML, JSON and Markdown."""

import json
from xml.etree import ElementTree

from .._engine.findings import Finding
from .._text import code_block
from .report import DIFFERENCES_TITLE, Report

_JUNIT_ELEMENTS = {"failed": "failure", "not run": "error", "warning": "system-out"}


def as_junit(report: Report) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="judge-conformance")
    for result in report.results:
        group = result.rule.partition(".")[0]
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=result.rule)
        if result.outcome != "passed":
            element = ElementTree.SubElement(case, _JUNIT_ELEMENTS.get(result.outcome, "skipped"))
            element.text = "\n".join(result.lines)
            if result.outcome != "warning":
                element.set("message", f"{result.outcome}: {result.note or result.text}")
    if report.error:
        case = ElementTree.SubElement(suite, "testcase", classname="run", name="run.complete")
        ElementTree.SubElement(case, "error", message=report.error)
    counted = {"failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for name, query in {"tests": "testcase", **counted}.items():
        suite.set(name, str(len(suite.findall(query))))
    suite.set("time", f"{report.seconds:.3f}")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def as_json(report: Report) -> str:
    document = {
        "format": 1,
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
        "rules": [
            {
                "name": result.rule,
                "basis": result.basis,
                "outcome": result.outcome,
                "note": result.note or None,
                "blocked_by": result.blocked_by or None,
                "violation": result.details or None,
            }
            for result in report.results
        ],
        "findings": [
            {**_identity(finding), "outcome": outcome}
            for finding, outcome in report.findings.items()
        ],
        "accepted_but_gone": [_identity(finding) for finding in report.accepted_but_gone],
        "differences": report.differences.as_json(),
    }
    return json.dumps(document, indent=2) + "\n"


def _identity(finding: Finding) -> dict[str, str]:
    return {"rule": finding.rule, "place": finding.place, "kind": finding.kind}


def as_markdown(report: Report) -> str:
    """Any text that a server or a user could have shaped stands in a code block."""
    verdict = ("passed", "failed", "gave no verdict")[report.exit_status]
    blocks = [f"## The {'quick' if report.quick else 'full'} contract check {verdict}"]
    blocks.append(code_block([report.headline]))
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
