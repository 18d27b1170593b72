import sys

import pytest

import spec_diff
from support import save


@pytest.fixture
def diff(tmp_path, monkeypatch, capsys):
    def diff(old, new, *flags):
        pair = [("old.json", old), ("new.json", new)]
        paths = [save(tmp_path / name, s) if isinstance(s, dict) else s for name, s in pair]
        monkeypatch.setattr(sys, "argv", ["spec_diff.py", *map(str, (*paths, *flags))])
        return spec_diff.main(), [
            " ".join(line.split()) for line in "".join(capsys.readouterr()).splitlines()
        ]

    return diff
