"""YAML 1.2, read into the values that JSON has."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

MAX_MERGED_KEYS = 250_000


class _JsonConstructor(SafeConstructor):
    """JSON has no dates, so one without quotes stays text. So does a lone `=`."""

    _merging = 0
    """How many mappings are being flattened, one inside the other."""
    _merged_keys = 0

    def flatten_mapping(self, node: MappingNode) -> None:
        """Carry out a mapping's `<<`, which calls this for each mapping that it brings in.

        Merging copies the keys, so a chain of merges can multiply them at every link.
        """
        self._merging += 1
        super().flatten_mapping(node)
        self._merging -= 1
        if self._merging:
            self._merged_keys += len(node.value)
        if self._merged_keys > MAX_MERGED_KEYS:
            raise ValueError(f"its merges (`<<`) copy more than {MAX_MERGED_KEYS} keys")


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
