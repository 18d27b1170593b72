"""The changes as text, JSON or Markdown. A JSON report can be read back, to accept its changes."""

import json
from pathlib import Path
from typing import NamedTuple, get_args

from .. import _files
from .._errors import CannotRun
from .._text import code_span, printable
from .changes import Change, Verdict

FORMAT = 1


class Report(NamedTuple):
    changes: list[Change]
    accepted: list[Change]
    """Changes that the accepted report holds, and which therefore do not count."""
    obsolete: list[Change]
    """Entries of the accepted report that no longer apply."""

    @classmethod
    def of(cls, found: list[Change], accepted: list[Change]) -> "Report":
        found = sorted(found, key=lambda change: change.verdict == "safe")
        known, present = set(accepted), set(found)
        return cls(
            [change for change in found if change not in known],
            [change for change in found if change in known],
            [change for change in accepted if change not in present],
        )

    def fails(self, fail_on: str) -> bool:
        return any(fail_on == "any" or change.verdict != "safe" for change in self.changes)

    def as_text(self) -> str:
        lines = [f"{verdict:9} {path}: {text}" for verdict, path, text in self.changes]
        lines += [f"no longer applies: {path}: {text}" for _, path, text in self.obsolete]
        return "\n".join(map(printable, [*lines, *self._conclusion()]))

    def as_markdown(self) -> str:
        lines = [
            f"- **{v}** {code_span(path)}: {code_span(text)}" for v, path, text in self.changes
        ]
        lines += [
            f"- no longer applies: {code_span(p)}: {code_span(t)}" for _, p, t in self.obsolete
        ]
        blocks = "## Changes to the spec", "\n".join(lines), *self._conclusion()
        return "\n\n".join(filter(None, blocks))

    def as_json(self) -> str:
        """It lists the accepted changes too, so that it can replace the report that it read."""
        changes = [{**each._asdict(), "accepted": False} for each in self.changes]
        changes += [{**each._asdict(), "accepted": True} for each in self.accepted]
        obsolete = [each._asdict() for each in self.obsolete]
        report = {"format": FORMAT, "changes": changes, "no_longer_apply": obsolete}
        return json.dumps(report, indent=2).replace("##", "#\\u0023")  # No CI log's command.

    def _conclusion(self) -> list[str]:
        if self.accepted:
            return [f"accepted changes passed over: {len(self.accepted)}"]
        return [] if self.changes else ["no change in meaning"]


def read_accepted(path: Path) -> list[Change]:
    data = _files.read(path)
    try:
        report = json.loads(data)
        changes = [
            Change(each["verdict"], each["path"], each["text"]) for each in report["changes"]
        ]
        is_whole = all(isinstance(part, str) for change in changes for part in change)
        if (
            is_whole
            and report["format"] == FORMAT
            and {c.verdict for c in changes} <= {*get_args(Verdict)}
        ):
            return changes
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise CannotRun(f"{path} is not a report from `spec-diff --format json`, in format {FORMAT}")
