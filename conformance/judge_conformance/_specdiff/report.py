"""The changes as text, JSON or Markdown. A JSON report can be read back, to accept its changes."""

import json
from typing import Any

from .._text import code_span, printable
from .accepting import REPORT_FORMAT, AcceptFile, Standing
from .changes import Change

_HOW_TO_ACCEPT = "read each change above, and to accept it, run this again with --renew"


class DiffReport:
    def __init__(self, changes: list[Change], accept_file: AcceptFile) -> None:
        safe_ones_last = sorted(changes, key=lambda change: change.verdict == "safe")
        self._standings = {change: accept_file.standing(change) for change in safe_ones_last}
        self._open = [each for each in self._standings if not self._is(each, Standing.ACCEPTED)]
        self._accepted = [each for each in self._standings if self._is(each, Standing.ACCEPTED)]
        self._obsolete = accept_file.no_longer_applying(changes)
        self._advice = [_HOW_TO_ACCEPT] if accept_file.entries and self._open else []

    def fails(self, fail_on: str) -> bool:
        return any(fail_on == "any" or self._label(change) != "safe" for change in self._open)

    def as_text(self) -> str:
        lines = []
        for change in self._open:
            line = f"{self._label(change):9} {change.path}: {change.text}{self._remark(change)}"
            lines.append(f"{line}  [{change.component}]" if change.component else line)
        lines += [f"no longer applies: {entry.path}: {entry.text}" for entry in self._obsolete]
        return "\n".join(map(printable, [*lines, *self._conclusion()]))

    def as_markdown(self) -> str:
        lines = []
        for change in self._open:
            what = f"{code_span(change.path)}: {code_span(change.text)}{self._remark(change)}"
            where = f" in {code_span(change.component)}" if change.component else ""
            lines.append(f"- **{self._label(change)}** {what}{where}")
        for entry in self._obsolete:
            lines.append(f"- no longer applies: {code_span(entry.path)}: {code_span(entry.text)}")
        blocks = "## Changes to the spec", "\n".join(lines), *self._conclusion()
        return "\n\n".join(filter(None, blocks))

    def as_json(self) -> str:
        """It lists the accepted changes too, so that it can replace the report that it read."""
        obsolete = []
        for entry in self._obsolete:
            obsolete.append({"verdict": entry.verdict, "path": entry.path, "text": entry.text})
        report = {
            "format": REPORT_FORMAT,
            "changes": [self._as_entry(change) for change in (*self._open, *self._accepted)],
            "no_longer_apply": obsolete,
        }
        # A CI log would take "##[" for the start of a command.
        return json.dumps(report, indent=2).replace("##", "#\\u0023")

    def _as_entry(self, change: Change) -> dict[str, Any]:
        return {
            "verdict": change.verdict,
            "path": change.path,
            "text": change.text,
            "accepted": self._is(change, Standing.ACCEPTED),
            "changed_since_accepted": self._is(change, Standing.CHANGED),
            "component": change.component or None,
            "digest": change.digest,
        }

    def _is(self, change: Change, standing: Standing) -> bool:
        return self._standings[change] is standing

    def _label(self, change: Change) -> str:
        """A digest shows that something has changed since it was accepted, but not how safely."""
        if change.verdict == "safe" and self._is(change, Standing.CHANGED):
            return "unjudged"
        return change.verdict

    def _remark(self, change: Change) -> str:
        if self._is(change, Standing.CHANGED):
            return ", and it has changed since it was accepted, or the accept file cannot tell"
        return ""

    def _conclusion(self) -> list[str]:
        lines = []
        if self._accepted:
            lines.append(f"accepted changes passed over: {len(self._accepted)}")
        elif not self._open:
            lines.append("no change in meaning")
        return lines + self._advice
