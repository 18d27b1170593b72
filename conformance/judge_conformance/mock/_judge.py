"""A judge that a test builds and changes while the mock serves it."""

import json
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from .._contract.document import mismatches, unknown_fields
from .._contract.operation import JUDGE, RESPONSE, definition_of, has_code, is_judge_id
from ._built_in import default_document, nested_defaults, version_id
from ._fitting import completed
from ._saved import Model
from ._store import Document, Files, Saved, Versions, select, with_flag

GivenFiles = Mapping[str, str | bytes]

_TAG = JUDGE.tag_field or ""
_MAJOR = "judge_major_version"
_MINOR = "judge_minor_version"
_NUMBERS = (_MAJOR, _MINOR)
_MANAGED = ("is_latest", "judge_version_id", "version_created_at", "version_updated_at", _TAG)


class MockJudge:
    """One of a mock's judges. A field that the spec does not allow raises `ValueError`."""

    def __init__(self, judges: dict[str, Versions], judge_id: str) -> None:
        self._judges = judges
        self.id = judge_id

    def publish(self, *, files: GivenFiles | None = None, **fields: Any) -> None:
        """Save the latest version, with these changes, as the next minor version. It is a draft."""
        _refuse(fields, "id", "is_production")
        latest = self._find("latest")
        major, minor = max(self._history)
        is_new_major = fields.get(_MAJOR, major) != major
        numbers = {_MAJOR: major, _MINOR: 0 if is_new_major else minor + 1}
        draft = _changed(_with_new_definition_id(latest), numbers | fields, files)
        draft = _stamped(draft, after=latest).changed(is_production=False)
        if draft.version <= (major, minor):
            raise ValueError(f"{_MAJOR} and {_MINOR} must come after {major}.{minor}")
        history = self._history | {draft.version: draft}
        self._judges[self.id] = with_flag(history, "is_latest", draft.version)

    def promote(self, version: str = "latest") -> None:
        """Put a version in production: the latest, or one such as "1.0"."""
        chosen = self._find(version).version
        self._judges[self.id] = with_flag(self._history, "is_production", chosen)

    def demote(self) -> None:
        """Take the judge out of production. All its versions stay."""
        self._judges[self.id] = with_flag(self._history, "is_production", None)

    def delete(self) -> None:
        """Remove the judge, so that every lookup of it gets 404."""
        self._judges.pop(self.id, None)

    def edit(
        self, version: str = "latest", *, files: GivenFiles | None = None, **fields: Any
    ) -> None:
        """Change a version in place: the latest, "production", or one such as "1.0"."""
        _refuse(fields, "id", "is_production", *_NUMBERS)
        old = self._find(version)
        new = _changed(old, fields, files).changed(version_updated_at=_now(after=old))
        self._judges[self.id] = self._history | {new.version: new}

    def __repr__(self) -> str:
        return f"<MockJudge {self.id}>"

    @property
    def _history(self) -> Versions:
        if self.id not in self._judges:
            raise ValueError(f"judge {self.id} has been deleted")
        return self._judges[self.id]

    def _find(self, version: str) -> Saved:
        numbered = {"{}.{}".format(*key): saved for key, saved in self._history.items()}
        named = {name: select(self._history, name) for name in ("latest", "production")}
        if found := (numbered | named).get(str(version)):
            return found
        raise ValueError(f"the judge has no version {version!r}; it has {', '.join(numbered)}")


def add_judge(
    judges: dict[str, Versions], judge_type: Any, files: GivenFiles | None, fields: dict[str, Any]
) -> MockJudge:
    if isinstance(judge_type, Model):
        whole = judge_type.to_dict()
        judge_type = whole.get(_TAG, "(none)")
        for name in *_MANAGED, "is_production":  # The mock sets these itself.
            whole.pop(name, None)
        fields = whole | fields
    if judge_type not in JUDGE.all_tags:
        raise ValueError(f"{_TAG} must be one of {JUDGE.all_tags}, not {judge_type!r}")
    judge_id = str(fields.pop("id", uuid.uuid4())).lower()
    if not is_judge_id(judge_id) or judge_id in judges:
        raise ValueError(f"id must be a UUID that the mock does not have yet, not {judge_id!r}")
    start = {"id": judge_id, _TAG: judge_type}
    if _is_condition_judge(start):
        outputs = [{"behavior_id": str(uuid.uuid4()), "name": name} for name in ("Match", "Miss")]
        start |= {"score_type": "categorical", "outputs": outputs}
    first = _stamped(_changed(Saved(default_document(start)), fields, files), after=None)
    judges[judge_id] = {first.version: first}
    return MockJudge(judges, judge_id)


def _refuse(fields: Mapping[str, Any], *names: str) -> None:
    for name in names:
        if name in fields:
            raise ValueError(f"{name} cannot be set here: the mock keeps it consistent")


def _with_new_definition_id(saved: Saved) -> Saved:
    definition = saved.judge.get("definition")
    if not isinstance(definition, dict) or "id" not in definition:
        return saved
    return saved.changed(definition=definition | {"id": str(uuid.uuid4())})


def _changed(old: Saved, fields: dict[str, Any], files: GivenFiles | None) -> Saved:
    """Lay a test's fields and files over a version, and refuse the result if it is not valid."""
    _refuse(fields, *_MANAGED)
    fields = {name: _as_json(name, value) for name, value in fields.items()}
    given_definition = fields.get("definition")
    if not isinstance(given_definition, dict):
        given_definition = {}
    elif isinstance(old.judge.get("definition"), dict):
        _refuse(given_definition, "code_url")
        fields["definition"] = old.judge["definition"] | given_definition

    document, judge = dict(old.document), dict(old.judge)
    judge_schema = JUDGE.narrow(old.judge)
    for name, value in fields.items():
        if name != "judge" and name in RESPONSE.fields:  # Such as the eligibility.
            document[name] = completed(RESPONSE.field(name), value, nested_defaults(), name)
        else:
            schema = judge_schema.field(name)
            judge[name] = completed(schema, value, nested_defaults(), "judge", name)
    new = Saved(document | {"judge": judge}, old.files)
    if files is not None:
        new = _with_files(new, files, given_definition)

    # A judge from `data` may have drifted already. Only what this change brings is refused.
    known_errors = _errors(old)
    new_errors = [error for error in _errors(new) if error not in known_errors]
    if new_errors:
        raise ValueError("; ".join(new_errors))
    return new


def _as_json(name: str, value: Any) -> Any:
    """Return a copy in plain JSON, so that the test's own object stays its own."""
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False, default=_model_as_dict)
        return json.loads(text.encode())
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not JSON: {error}") from None


def _model_as_dict(value: object) -> dict[str, Any]:
    if not isinstance(value, Model):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value.to_dict()


def _with_files(saved: Saved, given: GivenFiles, definition: Mapping[str, Any]) -> Saved:
    """Replace the bundle. The definition's paths follow it, unless the test has given them."""
    if not has_code(saved.judge):
        raise ValueError("files: only a Code judge has a bundle")
    if not given or not all(isinstance(each, str | bytes) for each in given.values()):
        raise ValueError("files must map one or more paths to text or bytes")
    files: Files = {
        str(path): content.encode() if isinstance(content, str) else content
        for path, content in given.items()
    }
    _check_paths(files)
    current = saved.judge.get("definition")
    if not isinstance(current, dict):
        return saved
    python_files = [path for path in files if path.endswith(".py")]
    entrypoint = (python_files or list(files))[0]
    updated = dict(current)
    for name, new_path in ("entrypoint_path", entrypoint), ("requirements_path", None):
        is_gone = name in current and current[name] not in files
        if is_gone and name not in definition:
            updated[name] = new_path
    return Saved(saved.document, files).changed(definition=updated)


def _check_paths(files: Files) -> None:
    paths = {PurePosixPath(name.replace("\\", "/")): name for name in files}
    for path, name in paths.items():
        if path.is_absolute() or not path.parts or ".." in path.parts:
            raise ValueError(f"files: {name!r} is not a path inside the bundle")
        for folder in path.parents:
            if folder in paths:
                raise ValueError(f"files: {paths[folder]!r} is both a file and a folder")


def _errors(saved: Saved) -> list[str]:
    document, judge = saved.document, saved.judge
    errors = [f"{place}: not in the spec" for place in unknown_fields(RESPONSE, document)]
    errors += [mismatch.text for mismatch in mismatches(RESPONSE, document)]
    if errors:
        return errors
    # The spec allows the rest, but the real service would never send it.
    for name in _NUMBERS:
        if judge[name] % 1 or judge[name] < 0:
            errors.append(f"{name} must be a whole number")
    if not 0 <= (judge.get("online_sampling_rate") or 0) <= 100:
        errors.append("online_sampling_rate must be from 0 to 100")
    shape = judge.get("score_type"), len(judge.get("outputs") or ())
    if _is_condition_judge(judge) and shape != ("categorical", 2):
        errors.append("a Condition judge has the score_type categorical, and two outputs")
    if saved.files:
        for name in "entrypoint_path", "requirements_path":
            path = judge["definition"].get(name)
            if path is not None and path not in saved.files:
                errors.append(f"definition.{name} is not among the files")
    return errors


def _is_condition_judge(judge: Document) -> bool:
    return "expression" in definition_of(judge).fields


def _stamped(saved: Saved, after: Saved | None) -> Saved:
    """Give a version the id and the timestamps of one that has just been saved."""
    now = _now(after)
    own_id = version_id(saved.judge["id"], *saved.version)
    return saved.changed(judge_version_id=own_id, version_created_at=now, version_updated_at=now)


def _now(after: Saved | None) -> str:
    """Return a time after the other version's last change, even if a test has stopped the clock."""
    now = datetime.now(UTC)
    try:
        last = datetime.fromisoformat(after.judge["version_updated_at"]) if after else now
        now = max(now, last + timedelta(milliseconds=1))
    except (KeyError, TypeError, ValueError):
        pass  # A saved judge's timestamps have no promised format.
    return now.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
