"""The judges that the mock serves: built in, or loaded from saved responses."""

import json
import uuid
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from judge_api.models import LookupResponse

from .. import _files, _spec
from .._errors import CannotRun

Document = dict[str, Any]
History = dict[tuple[float, float], Document]
"""A judge's responses by version, in ascending order."""

_FLAGS = ("is_latest", "is_production")
_BY_TYPE = {"string": "example", "boolean": False, "null": None, "array": [], "object": {}}


def built_in() -> dict[str, History]:
    data = yaml.safe_load(files(__package__).joinpath("judges.yaml").read_bytes())
    judges: dict[str, History] = {}
    for judge in data["judges"]:
        versions, blockers = judge.pop("versions"), judge.pop("blockers")
        eligibility = {"supported": not blockers, "byok_enabled": False, "saas_runtime": True}
        for day, own in enumerate(versions, 1):
            major, minor = own.pop("version")
            version_id = uuid.uuid5(uuid.UUID(judge["id"]), f"{major}.{minor}")
            fields = {
                **judge,
                "judge_version_id": str(version_id),
                "judge_major_version": major,
                "judge_minor_version": minor,
                "is_latest": day == len(versions),
                "version_created_at": f"2026-09-{day:02}T08:30:00Z",
                "version_updated_at": f"2026-09-{day:02}T08:41:12Z",
            }
            fields = fields | data["common"] | judge | own
            if judge["definition"]:
                own_id = {"id": str(uuid.uuid5(version_id, "definition"))}
                fields["definition"] = own_id | judge["definition"] | own.get("definition", {})
            document = {
                "optimistic_eval_eligibility": {**eligibility, "blockers": blockers},
                "judge": fields,
            }
            judges.setdefault(judge["id"], {})[major, minor] = _completed(_spec.RESPONSE, document)
    return judges


def _completed(schema: _spec.Schema, value: Any) -> Any:
    """The value with any field that the spec has come to require, so a spec edit needs no other."""
    schema = _spec.resolve(schema)
    if not isinstance(value, dict | list):
        return value
    if options := _spec.members(schema):
        tag = _spec.tag_field(schema)
        chosen = zip(options, _spec.tags(schema), strict=True)
        fitting = (option for option, its in chosen if not tag or dict(value)[tag] == its)
        return _completed(next(fitting, _spec.ANYTHING), value)
    if isinstance(value, list):
        return [_completed(schema.get("items", _spec.ANYTHING), item) for item in value]
    fields = schema["properties"]
    added = {key: _example(fields[key]) for key in schema["required"] if key not in value}
    return {
        key: _completed(fields.get(key, _spec.ANYTHING), v) for key, v in (value | added).items()
    }


def _example(schema: _spec.Schema) -> Any:
    whole = _spec.resolve(next(iter(_spec.members(schema)), schema))
    kind = whole.get("type", "object")
    plain = _BY_TYPE.get(kind[0] if isinstance(kind, list) else kind, whole.get("minimum", 1))
    return [*_spec.resolve(schema).get("examples", []), *_spec.literals(schema), plain][0]


def from_files(paths: Iterable[Path]) -> dict[str, History]:
    """Each file is one version of a judge."""
    judges: dict[str, History] = {}
    for path in paths:
        document = _load(path)
        judge = document["judge"]
        version = judge["judge_major_version"], judge["judge_minor_version"]
        kept = judges.setdefault(judge["id"].lower(), {}).setdefault(version, document)
        for flag in _FLAGS:
            judge[flag] = kept["judge"][flag] = judge[flag] or kept["judge"][flag]
        if kept != document:
            raise CannotRun(
                f"{str(path)!r} and an earlier file hold different content for version "
                f"{version[0]}.{version[1]} of judge {judge['id']}; pass only one of them"
            )
    for history in judges.values():
        # Files saved on different days may each claim a flag. The highest claimant keeps it.
        for flag, fallback in zip(_FLAGS, (max(history), None), strict=True):
            holder = max((v for v in history if history[v]["judge"][flag]), default=fallback)
            for version, document in history.items():
                document["judge"][flag] = version == holder
    return {judge_id: dict(sorted(history.items())) for judge_id, history in judges.items()}


def _load(path: Path) -> Document:
    """Held to the client's standard, not the suite's, so that whatever it saved can be served."""
    data = _files.read(path)
    try:
        document = LookupResponse.from_dict(json.loads(data)).to_dict()
        json.dumps(document, allow_nan=False)
    except (ValueError, RecursionError) as error:
        problem = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise CannotRun(f"{str(path)!r} is not a saved Get judge response: {problem}") from None
    if not _spec.is_judge_id(document["judge"]["id"]):
        raise CannotRun(f"{str(path)!r}: judge.id is not a UUID, so no request could ask for it")
    if isinstance(definition := document["judge"].get("definition"), dict):
        definition.pop("code_url", None)
    return document
