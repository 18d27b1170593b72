"""Every model, enum and union that the spec defines. See docs/client.md."""

from judge_api.models import *  # noqa: F403
from judge_api.models import __all__ as __all__
