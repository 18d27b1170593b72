"""The judges that a mock starts with, and the defaults for those that a test adds."""

import uuid
from functools import cache
from importlib.resources import files
from typing import Any

from .._contract.operation import RESPONSE
from .._openapi.yaml_text import parse_yaml
from ._fitting import fitted
from ._store import Document, Saved, Versions


@cache
def _data() -> Any:
    return parse_yaml(files(__package__).joinpath("judges.yaml").read_bytes())


def version_id(judge_id: str, major: float, minor: float) -> str:
    return str(uuid.uuid5(uuid.UUID(judge_id), f"{major}.{minor}"))


def definition_id(judge_version_id: str) -> str:
    return str(uuid.uuid5(uuid.UUID(judge_version_id), "definition"))


def _document(judge: Document, blockers: list[str]) -> Document:
    eligibility = {"supported": not blockers, "byok_enabled": False, "saas_runtime": True}
    document: Document = fitted(
        RESPONSE,
        {"optimistic_eval_eligibility": {**eligibility, "blockers": blockers}, "judge": judge},
    )
    return document


def default_document(fields: Document) -> Document:
    """Return the response for a plain judge. The tag among `fields` says of which type."""
    return _document(_data()["common"] | _data()["added"] | fields, [])


def nested_defaults() -> Document:
    defaults: Document = _data()["nested"]
    return defaults


@cache
def built_in() -> dict[str, Versions]:
    return {judge["id"]: _versions(judge) for judge in _data()["judges"]}


def _versions(judge: Document) -> Versions:
    versions = {}
    for day, own in enumerate(judge["versions"], 1):
        major, minor = own["version"]
        stamp = {
            "judge_version_id": version_id(judge["id"], major, minor),
            "judge_major_version": major,
            "judge_minor_version": minor,
            "is_latest": day == len(judge["versions"]),
            "version_created_at": f"2026-09-{day:02}T08:30:00Z",
            "version_updated_at": f"2026-09-{day:02}T08:41:12Z",
        }
        # The judge comes twice: first to set the order of the fields, then to override `common`.
        fields = judge | stamp | _data()["common"] | judge | own
        if judge["definition"]:
            own_id = {"id": definition_id(fields["judge_version_id"])}
            fields["definition"] = own_id | judge["definition"] | own.get("definition", {})
        for name in "versions", "version", "blockers":
            del fields[name]
        versions[major, minor] = Saved(_document(fields, judge["blockers"]))
    return versions
