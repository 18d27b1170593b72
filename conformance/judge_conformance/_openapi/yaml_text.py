"""YAML 1.2, read into the values that JSON has."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError


class _JsonConstructor(SafeConstructor):
    """JSON has no dates, so one without quotes stays text. So does a lone `=`."""


for _tag in "timestamp", "value":
    _JsonConstructor.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_scalar)


def parse_yaml(data: bytes) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _JsonConstructor
    yaml.composer.warn_double_anchors = False  # YAML allows it: an alias means the nearest one.
    try:
        return yaml.load(data)
    except YAMLError as error:
        raise ValueError(str(error)) from None
