"""A stand-in for the service, for your own tests. See docs/mock.md."""

from ._judge import MockJudge
from ._server import MockServer, ReceivedRequest

__all__ = ["MockJudge", "MockServer", "ReceivedRequest"]
