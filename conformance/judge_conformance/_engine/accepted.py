"""The findings of an earlier JSON report, which `--accept` passes over."""

from pathlib import Path
from typing import Any, Self

from attrs import frozen

from .. import _files
from .._contract.json_values import generic_path_of, parse
from .._errors import CannotRun
from .._text import printable
from .findings import GENERATED_INPUT, Finding


@frozen
class Accepted:
    findings: frozenset[Finding] = frozenset()
    texts: frozenset[tuple[str, str]] = frozenset()
    """Pairs of a rule's name and a text, from a report that has no list of findings."""

    @classmethod
    def read(cls, path: Path) -> Self:
        parsed = parse(_files.read(path))
        report = parsed.value
        advice = "write one with `judge-conformance run --json FILE`"
        if not parsed.readable:
            raise CannotRun(f"cannot accept {str(path)!r}: {parsed.errors[0]}; {advice}")
        try:
            if report["format"] != 1:
                raise CannotRun(f"cannot accept {str(path)!r}: only format 1 is known here")
            if "findings" in report:
                return cls(findings=frozenset(map(_finding, report["findings"])))
            return cls(texts=frozenset(_texts(report["rules"])))
        except (LookupError, TypeError, AttributeError):
            message = f"cannot accept {str(path)!r}: it is not the report of a run; {advice}"
            raise CannotRun(message) from None

    def covers(self, finding: Finding) -> bool:
        if as_reported(finding) in self.findings:
            return True
        if (finding.rule, generic_path_of(printable(finding.text))) in self.texts:
            return True
        # A generated input is one more way to the same fault, wherever that was first seen.
        if finding.place == GENERATED_INPUT:
            rule_and_kind = finding.rule, printable(finding.kind)
            return any((each.rule, each.kind) == rule_and_kind for each in self.findings)
        return False


def as_reported(finding: Finding) -> Finding:
    return Finding(
        printable(finding.place).strip(), printable(finding.kind).strip(), "", finding.rule
    )


def _finding(entry: Any) -> Finding:
    return Finding(entry["place"].strip(), entry["kind"].strip(), "", entry["rule"].strip())


def _texts(rules: Any) -> list[tuple[str, str]]:
    """Such a report shows one violation for each rule: its input, and what came."""
    texts = []
    for rule in rules:
        if violation := rule["violation"]:
            for text in violation["input"], *violation["actual"].split("; "):
                texts.append((rule["name"], generic_path_of(text)))
    return texts
