"""Import this first, to use the client's plumbing while the generated code is stale or missing.

It stands in for `judge_client/__init__.py`, which would import that code and httpx.
"""

import sys
from pathlib import Path
from types import ModuleType

_ROOT = Path(__file__).resolve().parent.parent

_package = ModuleType("judge_client")
_package.__path__ = [str(_ROOT / "client" / "judge_client")]
sys.modules.setdefault(_package.__name__, _package)

# With nothing installed, a script still gets far enough to say what is missing.
sys.path.append(str(_ROOT / "conformance"))
