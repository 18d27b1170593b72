"""Makes a folder behave as on macOS: a name keeps its letter case, and is found in any."""

import io
import os
from pathlib import Path

_TAKE_A_PATH = "stat", "lstat", "open", "mkdir", "rmdir", "unlink", "listdir", "scandir", "chmod"


def ignore_case(root, monkeypatch):
    listdir, rename = os.listdir, os.rename

    def on_disk(path):
        if not isinstance(path, str | Path) or not Path(path).is_relative_to(root):
            return path
        found = root
        for step in Path(path).relative_to(root).parts:
            try:
                names = {name.lower(): name for name in listdir(found)}
            except OSError:
                names = {}
            found /= names.get(step.lower(), step)
        return str(found)

    def caseless(function):
        return lambda path, *args, **options: function(on_disk(path), *args, **options)

    def caseless_rename(source, target):
        rename(on_disk(source), Path(on_disk(Path(target).parent), Path(target).name))

    for name in _TAKE_A_PATH:
        monkeypatch.setattr(os, name, caseless(getattr(os, name)))
    monkeypatch.setattr(io, "open", caseless(io.open))
    monkeypatch.setattr(os, "rename", caseless_rename)
