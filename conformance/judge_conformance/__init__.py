"""A conformance suite and a mock for Get judge. See docs/conformance.md and docs/mock.md.

PYTEST_DONT_REWRITE: pytest would rewrite every package that ships beside a plugin, and warn a host
that had imported one first.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._suite import Suite
else:

    def __getattr__(name: str) -> object:
        """Lazily, as the pytest plugin and the command load where the extras are not installed."""
        if name != "Suite":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ._suite import Suite

        return Suite


__all__ = ["Suite"]
