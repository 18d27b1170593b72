"""What the scripts share."""

import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parent.parent

# With nothing installed, a script still gets far enough to say what is missing.
sys.path.append(str(ROOT / "conformance"))


def import_without_init(folder: str) -> None:
    """Let a package's plain modules be imported while its dependencies are absent or stale."""
    package = ModuleType(Path(folder).name)
    package.__path__ = [str(ROOT / folder)]
    sys.modules[package.__name__] = package
