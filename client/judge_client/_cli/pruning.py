"""Decides whether a judge is provably gone, so that `pull --prune` may remove it."""

from collections.abc import Callable, Mapping
from pathlib import Path

from .._errors import InvalidInputError, StatusError
from .._files import pull_record, pulled

_GONE = (404, 410)

AskIfAbsent = Callable[[str], StatusError | None]
"""Looks a judge up. Gives the API's refusal, or None if the judge is served."""


def require_prunable(
    gone: Mapping[str, StatusError],
    project_id: str,
    record: pull_record.Record,
    saved: Mapping[str, Path],
    absence_of: AskIfAbsent,
) -> None:
    """Raise unless each of these judges is provably gone from the project that it came from.

    Args:
        gone: The API's answer to a lookup of `latest`, for each judge that seems to be gone.
        saved: The file of every judge in the folder.
    """
    reasons = []
    for judge_id, refusal in gone.items():
        if doubt := _doubt_about(record.get(judge_id), project_id, refusal):
            reasons.append(f"{judge_id} was not found, but {doubt}")
    # A wrong project id, or a gateway's 404, makes every judge look gone. Another judge that is
    # still served, after those answers, shows that the project, the key and the route are right.
    others = [judge_id for judge_id in saved if judge_id not in gone]
    if not reasons and all(map(absence_of, others)):
        reasons.append(
            f"{', '.join(gone)} was not found, but the API serves no other judge of the folder "
            "either, so check the project id and the base URL"
        )
    if not reasons:
        return
    paths = []
    for judge_id in gone:
        source = pulled.source_folder(saved[judge_id])
        paths += [saved[judge_id], source] if source.is_dir() else [saved[judge_id]]
    raise InvalidInputError(
        "; ".join(reasons),
        "Nothing was removed or written. If a judge really is gone, delete its files by hand, "
        "after you have moved out any work of yours:",
        *(f"  {path}" for path in paths),
    )


def _doubt_about(
    recorded: pull_record.PulledJudge | None, project_id: str, refusal: StatusError
) -> str | None:
    if recorded is None or recorded.project is None:
        return f"{pull_record.NAME} does not say that it was pulled from this project id"
    if recorded.project != project_id:
        return f"it was pulled from another project id, {recorded.project}"
    if refusal.status_code not in _GONE:
        return f"the API answered {refusal.status_code}, and only 404 or 410 says that it is gone"
    return None
