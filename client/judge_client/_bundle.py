from pathlib import Path

from attrs import frozen

from .models import CodeJudge


@frozen
class Bundle:
    """An extracted bundle, and the version of the judge that it belongs to."""

    path: Path
    entrypoint: Path
    judge: CodeJudge
