"""The judges that a mock holds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Document = dict[str, Any]
Version = tuple[float, float]
Files = Mapping[str, bytes]


class Saved(NamedTuple):
    """One version of a judge. Without `files`, a Code judge's bundle is a placeholder."""

    document: Document
    files: Files | None = None

    @property
    def judge(self) -> Document:
        judge: Document = self.document["judge"]
        return judge

    @property
    def version(self) -> Version:
        return self.judge["judge_major_version"], self.judge["judge_minor_version"]

    def changed(self, **fields: Any) -> "Saved":
        return self._replace(document={**self.document, "judge": self.judge | fields})


History = dict[Version, Saved]
"""In ascending order. It is replaced and never changed, as another thread may be serving it."""


def select(history: History, version: Any) -> Saved | None:
    """By a request's `version`. A name N selects by the flag `is_N`, or the latest with no flag."""
    if isinstance(version, dict):
        return history.get((version["major"], version["minor"]))
    flag = f"is_{version}"
    if all(flag not in saved.judge for saved in history.values()):
        flag = "is_latest"
    return next((saved for saved in history.values() if saved.judge.get(flag)), None)


def with_flag(history: History, flag: str, holder: Version | None) -> History:
    return {version: each.changed(**{flag: version == holder}) for version, each in history.items()}
