"""The judges that a mock holds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Document = dict[str, Any]
VersionNumber = tuple[float, float]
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
    def version(self) -> VersionNumber:
        return self.judge["judge_major_version"], self.judge["judge_minor_version"]

    def changed(self, **fields: Any) -> "Saved":
        return self._replace(document={**self.document, "judge": self.judge | fields})


Versions = dict[VersionNumber, Saved]
"""In ascending order. It is replaced and never changed, as another thread may be serving it."""


def select(history: Versions, version: Any) -> Saved | None:
    """Find the version that a request asks for.

    A name N selects by the flag `is_N`. If the judge has no such flag, it selects the latest.
    """
    if isinstance(version, dict):
        return history.get((version["major"], version["minor"]))
    flag = f"is_{version}"
    if all(flag not in saved.judge for saved in history.values()):
        flag = "is_latest"
    return next((saved for saved in history.values() if saved.judge.get(flag)), None)


def with_flag(history: Versions, flag: str, holder: VersionNumber | None) -> Versions:
    """Set a flag on one version, and clear it on all the others."""
    return {version: each.changed(**{flag: version == holder}) for version, each in history.items()}
