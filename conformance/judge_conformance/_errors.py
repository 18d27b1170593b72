import traceback
from pathlib import Path

from judge_client._errors import InvalidInputError

CannotRun = InvalidInputError
"""A fault in the set-up, which is never a verdict on a server. Shared plumbing raises it too."""


class Unavailable(CannotRun):
    """The server is down or unstable, so its errors say nothing about any one request."""


def describe_bug(error: Exception) -> str:
    """Where our own code broke. The error's text is left out, as it may quote a response."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = (f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in frames)
    return f"the check itself broke with {type(error).__name__} at {' > '.join(places)}"
