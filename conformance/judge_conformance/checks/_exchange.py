"""A request to make, and the answer that it got."""

import shlex
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from attrs import field, frozen

from .. import _spec
from .._document import Document

Version = tuple[int, int]

_SHELL = {
    "key": "$JUDGMENT_API_KEY",
    "key_cut": "${JUDGMENT_API_KEY%?}",
    "key_swapcase": '$(printf %s "$JUDGMENT_API_KEY" | tr a-zA-Z A-Za-z)',
    "org": "$JUDGMENT_ORG_ID",
    "org_cut": "${JUDGMENT_ORG_ID%?}",
}


def credentials(key: str, org: str) -> dict[str, str]:
    """The values for a `Call`'s header templates."""
    return dict(zip(_SHELL, (key, key[:-1], key.swapcase(), org, org[:-1]), strict=True))


def exact(version: tuple[Any, Any]) -> dict[str, Any]:
    """The body that asks for a version by number."""
    return {"version": {"major": version[0], "minor": version[1]}}


@frozen
class Call:
    """Credentials are templates, so a call can be printed. None leaves a header out."""

    project_id: str
    judge_id: str
    content: str
    content_type: str | None = "application/json"
    authorization: str | None = "Bearer {key}"
    organization: str | None = "{org}"

    @property
    def path(self) -> str:
        project, judge = quote(self.project_id, safe=""), quote(self.judge_id, safe="")
        return _spec.PATH.format(projectId=project, judgeId=judge)

    def headers(self, values: Mapping[str, str]) -> dict[str, str]:
        templates = {
            "Authorization": self.authorization,
            _spec.ORGANIZATION_HEADER: self.organization,
            "Content-Type": self.content_type,
        }
        return {
            name: t.format_map(values).strip() for name, t in templates.items() if t is not None
        }

    def curl(self, base_url: str) -> str:
        headers = self.headers(_SHELL)
        lines = [f"{name}: {value}" if value else f"{name};" for name, value in headers.items()]
        lines += [] if self.content_type else ["Content-Type:"]
        options = " ".join(f'-H "{line}"' for line in lines)
        url, body = shlex.quote(base_url + self.path), shlex.quote(self.content)
        return f"curl -i -X POST {url} {options} --data-raw {body}"

    def __str__(self) -> str:
        usual = Call("", "", "").headers(_SHELL)
        headers = self.headers(_SHELL)
        odd = [
            f"{name}: {headers.get(name, '(absent)')}"
            for name in usual
            if headers.get(name) != usual[name]
        ]
        return "; ".join(
            [
                f"judge {self.judge_id!a}",
                f"project {self.project_id!a}",
                f"body {self.content or '(none)'}",
                *odd,
            ]
        )


@frozen
class Answer:
    """Status 0 means that no whole response came; `trouble` then says why."""

    call: Call
    status: int
    headers: Mapping[str, str] = field(repr=False)
    data: bytes = field(repr=False)
    document: Document = field(repr=False)
    received_at: float
    trouble: str = ""

    @property
    def refused(self) -> bool:
        return 400 <= self.status < 500 and not self.judge

    @property
    def judge(self) -> dict[str, Any]:
        return _object(self.document.value, "judge")

    @property
    def definition(self) -> dict[str, Any]:
        return _object(self.judge, "definition")

    @property
    def is_code(self) -> bool:
        return self.judge.get("judge_type") == "custom"

    @property
    def version(self) -> Version | None:
        """None unless this is a judge with two whole version numbers."""
        parts: Any = [self.judge.get(f"judge_{part}_version") for part in ("major", "minor")]
        whole = all(type(part) in (int, float) and not part % 1 for part in parts)
        return (int(parts[0]), int(parts[1])) if whole and self.status == 200 else None

    def __str__(self) -> str:
        if not self.judge:
            return self.trouble or f"HTTP {self.status}"
        version = "version {}.{}".format(*self.version) if self.version else "a judge"
        flags = [
            f"{f}={str(self.judge.get(f) is True).lower()}" for f in ("is_latest", "is_production")
        ]
        return f"HTTP {self.status} with {version}, {', '.join(flags)}"


def fullest(answer: Answer) -> dict[str, Any]:
    """The body that uses every field, to ask for the answer's version."""
    return {**exact(answer.version or (0, 0)), "include_code_url": True}


def _object(holder: Any, key: str) -> dict[str, Any]:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, dict) else {}
