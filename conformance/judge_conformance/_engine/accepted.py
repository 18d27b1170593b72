"""The findings of an earlier JSON report, which `--accept` passes over."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from attrs import evolve, field, frozen

from .. import _files
from .._contract.json_values import generic_path_of, parse
from .._errors import CannotRun
from .._text import printable
from .expiry import roughly
from .findings import Finding, Symptom


@frozen
class Accepted:
    findings: frozenset[Finding] = frozenset()
    texts: frozenset[tuple[str, str]] = frozenset()
    """Pairs of a rule's name and a text, from a report that has no list of findings."""
    oddities: Mapping[Finding, tuple[str, ...]] = field(factory=dict)
    """For a finding of generated inputs, what those inputs had in common."""
    lacks_details: bool = False
    """The report is from before 0.3.0, whose kinds do not end in a detail in brackets."""
    lifetimes: Mapping[str, str] = field(factory=dict)
    """The one detail that such a report still tells: how long a URL lasted. By the rule's name."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a JSON report of any release. Raises `CannotRun` for any other file."""
        parsed = parse(_files.read(path))
        report = parsed.value
        advice = "write one with `judge-conformance run --json FILE`"
        if not parsed.readable:
            raise CannotRun(f"cannot accept {str(path)!r}: {parsed.errors[0]}; {advice}")
        try:
            if report["format"] != 1:
                raise CannotRun(f"cannot accept {str(path)!r}: only format 1 is known here")
            if "findings" in report:
                findings = frozenset(map(_finding, report["findings"]))
                oddities = {finding: finding.symptom.oddities for finding in findings}
                accepted = cls(findings, oddities=oddities)
            else:
                accepted = cls(texts=frozenset(_texts(report["rules"])))
            if report.get("detailed_kinds"):
                return accepted
            return evolve(
                accepted, lacks_details=True, lifetimes=_lifetimes(report.get("rules", []))
            )
        except (LookupError, TypeError, AttributeError):
            message = f"cannot accept {str(path)!r}: it is not the report of a run; {advice}"
            raise CannotRun(message) from None

    def covers(self, finding: Finding) -> bool:
        """Return whether the report has this finding."""
        entry = self.entry_for(finding)
        if entry in self.findings:
            return self._shares_an_oddity(entry, finding)
        return self._has_same_lifetime(finding) and self._has_text_of(finding)

    def entry_for(self, finding: Finding) -> Finding:
        """Return a finding as this report would spell it.

        A report from before 0.3.0 has "too long" where today's has "too long (on the order of
        1 h)". So the detail is dropped, unless the report shows that it accepted another lifetime.
        """
        entry = as_reported(finding)
        if not self.lacks_details or entry in self.findings:
            return entry
        if not self._has_same_lifetime(finding):
            return entry
        return evolve(entry, kind=_without_detail(entry.kind))

    def _shares_an_oddity(self, entry: Finding, finding: Finding) -> bool:
        """Return whether the finding's input has one of the entry's oddities, if it lists any.

        All generated inputs have the same place, so only their oddities tell two faults apart.
        """
        accepted_oddities = self.oddities.get(entry)
        if not accepted_oddities:
            return True
        return any(oddity in finding.symptom.oddities for oddity in accepted_oddities)

    def _has_text_of(self, finding: Finding) -> bool:
        """Return whether `texts` has the finding's text, with or without its detail."""
        text = generic_path_of(printable(finding.text))
        spellings = text, _without_detail(text)
        return any((finding.rule, spelling) in self.texts for spelling in spellings)

    def _has_same_lifetime(self, finding: Finding) -> bool:
        """Return False if the report gives a lifetime for this rule, and the finding another."""
        lifetime = self.lifetimes.get(finding.rule)
        return lifetime is None or lifetime in finding.kind


def as_reported(finding: Finding) -> Finding:
    """Return a finding as a report has it: printable, and without its text."""
    place, kind = printable(finding.place).strip(), printable(finding.kind).strip()
    return Finding(place, kind, "", finding.rule, symptom=finding.symptom)


def _without_detail(text: str) -> str:
    return re.sub(r" \([^()]*\)$", "", text)


def _finding(entry: Any) -> Finding:
    symptom = Symptom(oddities=tuple(each.strip() for each in entry.get("oddities", ())))
    place, kind, rule = (entry[key].strip() for key in ("place", "kind", "rule"))
    return Finding(place, kind, "", rule, symptom=symptom)


def _lifetimes(rules: Any) -> dict[str, str]:
    """Return the rough length of each violation whose `actual` is a number of seconds."""
    lifetimes = {}
    for rule in rules:
        if rule["violation"] and (
            match := re.fullmatch(r"([1-9]\d{0,15}) s", rule["violation"]["actual"])
        ):
            lifetimes[rule["name"]] = roughly(int(match[1]))
    return lifetimes


def _texts(rules: Any) -> list[tuple[str, str]]:
    """Return the input and what came, of the one violation that a report shows for each rule."""
    texts = []
    for rule in rules:
        if violation := rule["violation"]:
            for text in violation["input"], *violation["actual"].split("; "):
                texts.append((rule["name"], generic_path_of(text)))
    return texts
