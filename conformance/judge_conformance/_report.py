"""What a run prints and writes, and its verdict."""

import os
import time
from collections import Counter
from pathlib import Path
from typing import Literal, Self
from xml.etree import ElementTree

from attrs import define, field

from . import _spec
from ._document import everything, variant_name
from ._errors import CannotRun
from .checks import RULES
from .checks._rules import Rule, Violation
from .checks._target import Target

Outcome = Literal[
    "passed", "failed", "warning", "known failure", "inconclusive", "skipped", "not run"
]

_VARIANTS = {
    variant_name(member)
    for _, node in everything(_spec.SPEC["components"]["schemas"])
    if isinstance(node, dict) and "propertyName" in node.get("discriminator", ())
    for member in _spec.members(node)
}


@define
class Result:
    rule: Rule
    outcome: Outcome
    note: str = ""
    violation: Violation | None = None
    details: list[str] = field(factory=list)
    seconds: float = 0


class Report:
    """As a context manager, it writes the JUnit file however the run ends."""

    def __init__(self, seed: int, junit: Path | None, strict: bool, known: set[str]) -> None:
        self._seed, self._junit, self._strict, self._known = seed, junit, strict, known
        self._results: list[Result] = []
        self._error = "the run did not finish"
        self._started = self._last = time.monotonic()

    def __enter__(self) -> Self:
        if self._junit:
            self._write_junit(self._junit)  # Better to learn of a bad path before the run.
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, CannotRun):
            self._error = str(error)
        if self._junit:
            self._write_junit(self._junit)

    def start(self, target: Target, embedded: bool) -> None:
        where = "the built-in mock" if embedded else target.base_url
        pace = f" at {target.rate:g} a second" if target.rate else ""
        print(f"Testing {where}: {len(target.judge_ids)} judge(s), seed {self._seed}, ", end="")
        print(f"up to {target.budget} requests{pace}\n")

    def add(self, result: Result, target: Target) -> None:
        rule, violation = result.rule, result.violation
        if rule.name in self._known and violation:
            result.outcome = "known failure"
        elif rule.name in self._known and result.outcome == "passed":
            result.outcome, result.note = "failed", "it passes now; take it off --known-failure"
        elif violation and rule.basis == "assumed" and not self._strict:
            result.outcome = "warning"
        result.note = target.secrets.scrub(result.note)
        if violation:
            call = violation.answer.call
            result.details = [
                f"rule:     {rule.text} ({rule.basis})",
                f"expected: {target.secrets.scrub(violation.expected)[:1000]}",
                f"actual:   {target.secrets.scrub(violation.actual)[:1000]}",
                f"input:    {call}",
                f"repeat:   {call.curl(target.base_url)}",
                f"seed:     {self._seed}",
            ]
        result.seconds, self._last = time.monotonic() - self._last, time.monotonic()
        self._results.append(result)
        print(f"  {result.outcome:13} {rule.name}")

    def finish(self, target: Target) -> int:
        for result in self._results:
            if result.outcome in ("failed", "warning", "known failure"):
                print(f"\n{result.outcome.upper()} {result.rule.name}")
                print(*(f"  {line}" for line in result.details or [result.note]), sep="\n")
        self._print_coverage(target)
        counts = Counter(result.outcome for result in self._results)
        checked = any(result.rule.name == "response.schema" for result in self._results)
        validated = sum(answer.status == 200 for answer in target.answers) if checked else 0
        self._error = next((r.note for r in self._results if r.outcome == "not run"), "")
        if counts["failed"]:
            verdict, status = "FAIL", 1
        elif self._error or not validated:
            self._error = self._error or "no 200 response was validated, so nothing is shown"
            verdict, status = f"NO VERDICT ({self._error})", 2
        else:
            verdict, status = "PASS", 0
        tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
        print(f"{target.sent} requests in {time.monotonic() - self._started:.1f} s; ", end="")
        print(f"{validated} responses of status 200 validated\n\n{verdict}: {tally}")
        return status

    def _print_coverage(self, target: Target) -> None:
        print()
        reasons: dict[tuple[str, str], list[str]] = {}
        for result in self._results:
            if result.outcome in ("inconclusive", "skipped", "not run"):
                reasons.setdefault((result.outcome, result.note), []).append(result.rule.name)
        for (outcome, note), names in reasons.items():
            print(f"{outcome.capitalize()}: {', '.join(names)}\n  because {note}")
        if len(self._results) < len(RULES):
            print(f"Not selected: {len(RULES) - len(self._results)} rules")
        documents = {answer.document for answer in target.answers if answer.status == 200}
        seen = {node.variant for document in documents for node in document.nodes}
        print("Variants seen:", ", ".join(sorted(_VARIANTS & seen)) or "none")
        if _VARIANTS - seen:
            print("Variants not seen:", ", ".join(sorted(_VARIANTS - seen)))

    def _write_junit(self, path: Path) -> None:
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(root, "testsuite", name="judge-conformance")
        elements = {"failed": "failure", "not run": "error", "warning": "system-out"}
        for result in self._results:
            group, seconds = result.rule.name.partition(".")[0], f"{result.seconds:.3f}"
            case = ElementTree.SubElement(
                suite, "testcase", classname=group, name=result.rule.name, time=seconds
            )
            if result.outcome != "passed":
                element = ElementTree.SubElement(case, elements.get(result.outcome, "skipped"))
                element.text = "\n".join(result.details)
                if result.outcome != "warning":
                    element.set("message", f"{result.outcome}: {result.note or result.rule.text}")
        if self._error:
            case = ElementTree.SubElement(suite, "testcase", classname="run", name="run.complete")
            ElementTree.SubElement(case, "error", message=self._error)
        counted = {"failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
        for name, query in {"tests": "testcase", **counted}.items():
            suite.set(name, str(len(suite.findall(query))))
        ElementTree.indent(root)
        _replace(path, ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _replace(path: Path, content: bytes) -> None:
    """Write the file whole or not at all."""
    try:
        final = Path(os.path.realpath(path))
        if final.exists() and not final.is_file():
            raise CannotRun(f"cannot write the report to {str(path)!r}: it is not a file")
        final.parent.mkdir(parents=True, exist_ok=True)
        partial = final.with_name(f".{final.name}.{os.getpid()}")
        try:
            partial.write_bytes(content)
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CannotRun(f"cannot write the report to {str(path)!r}: {error.strerror}") from None
