# Generated from the OpenAPI spec by `make generate`. Do not edit.

from typing import Literal, TypeAlias

NamedVersion: TypeAlias = Literal["latest", "production"]
"""`latest` was saved last and may be a draft. `production` may be older, or the same."""
