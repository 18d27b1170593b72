"""The guarantee of a pulled folder, searched for a way to break it.

    It is safe. No byte that a user wrote is lost without `--force`. No secret that can be
    recognised is written. `check` exits 0 only if the folder agrees with the server, apart from
    the fields that ci.md lists.

    It stays out of the way. Harmless new fields stay readable. The advice of each error works,
    and loses nothing.

The expectations come from that text. They know the folder only as a user sees it, and never read
`.pulled-files`. For a longer search, set EXAMPLES=300.
"""

import codecs
import io
import itertools
import json
import os
import re
import shlex
import shutil
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from judge_client._cli import main
from support import AGENT, BUILT_IN, CODE, GROUP, UNKNOWN, edited, example, examples, files

IDS = AGENT, CODE, UNKNOWN
SOURCE_NAMES = "s.py", "lib/a.py", "Lib/a.py", "notes.md"
HARMLESS = {"region": "eu-west-1", "model_key": "example-3-5-large-20261022", "revision": UNKNOWN}

judge_ids = st.sampled_from(IDS)
versions = st.sampled_from([None, None, None, "production", "latest", "1.0", "1.1"])
picks = st.integers(0, 9)
changes = st.sampled_from(["text", "source", "key"])


def action_config(key):
    webhook = {"url": f"https://hooks.example.com/{key}", "secret": "SECRET-webhook"}
    actions = [
        {"id": "a", "enabled": True, "type": "webhook", "config": webhook},
        {"id": "b", "enabled": True, "type": "pager", "config": {"routing_key": key}},
    ]
    return example({f"{GROUP}.actions": actions})["judge"]["action_config"]


def new_fields(key):
    """Return a field that the spec lacks, with harmless values and with keys."""
    keys = [f"Bearer {key}", f"sk-{key}-{'a' * 16}"]
    return HARMLESS | {"env": [{"name": "A", "value": value} for value in keys]}


class ServedJudge:
    """A judge on the mock, and what each of its versions holds."""

    def __init__(self, mock, judge_id):
        first = {"text": "Right?***", "key": "SECRET-first", "source": {}}
        fields = {"id": judge_id, "judge_major_version": 1, "judge_minor_version": 0}
        fields |= {"name": first["text"], "action_config": action_config(first["key"])}
        fields["runtime"] = new_fields(first["key"])
        document = example() if judge_id == AGENT else BUILT_IN[CODE][1, 0]
        mock.load(edited(document, {f"judge.{name}": value for name, value in fields.items()}))
        self.on_mock = mock.judge(judge_id)
        if judge_id != AGENT:
            first["source"] = {"s.py": b"first\n", "lib/a.py": b"library\n"}
            self.on_mock.edit(files=first["source"])
        self.versions = [first]
        self.production = 0

    def minor_of(self, version):
        """Return the minor number that a version selects, or None if there is no such version."""
        named = {"production": self.production, "latest": len(self.versions) - 1}
        minor = named[version] if version in named else int(version.removeprefix("1."))
        return minor if minor in range(len(self.versions)) else None

    def send(self, call, minor):
        content = self.versions[minor]
        config = action_config(content["key"])
        call(name=content["text"], action_config=config, files=content["source"] or None)


class PulledFolder(RuleBasedStateMachine):
    def __init__(self, mock, parent):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.server = {judge_id: ServedJudge(mock, judge_id) for judge_id in IDS}
        self.counter = itertools.count()
        self.asked = {}  # The version that each judge was last pulled with.
        self.pulled = {}  # The minor number and the content that this gave.
        self.edits = set()  # Pulled files that the user has changed.
        self.own = set()  # Files that the user has made.

    def teardown(self):
        shutil.rmtree(self.folder)

    # The server

    def changed(self, content, change, pick):
        number = next(self.counter)
        if change == "key":
            return content | {"key": f"SECRET-{number}"}
        if change == "source" and content["source"]:
            source = {"s.py": b"%d\n" % number, SOURCE_NAMES[pick % 4]: b"library\n"}
            return content | {"source": source}
        return content | {"text": f"{content['text']} And {number}?***"}

    @rule(judge_id=judge_ids, change=changes, pick=picks, is_promoted=st.booleans())
    def publish(self, judge_id, change, pick, is_promoted):
        if judge := self.server.get(judge_id):
            judge.versions.append(self.changed(judge.versions[-1], change, pick))
            judge.send(judge.on_mock.publish, -1)
            if is_promoted:
                self.promote(judge_id, -1)
        self.check()

    @rule(judge_id=judge_ids, pick=st.none() | picks)
    def promote(self, judge_id, pick):
        judge = self.server.get(judge_id)
        if judge and pick is None:
            judge.production = None
            judge.on_mock.demote()
        elif judge:
            judge.production = pick % len(judge.versions)
            judge.on_mock.promote(f"1.{judge.production}")

    @rule(judge_id=judge_ids, change=changes, pick=picks)
    def edit_on_the_server(self, judge_id, change, pick):
        if judge := self.server.get(judge_id):
            minor = pick % len(judge.versions)
            judge.versions[minor] = self.changed(judge.versions[minor], change, pick)
            judge.send(lambda **fields: judge.on_mock.edit(f"1.{minor}", **fields), minor)
        self.check()

    @rule(judge_id=st.sampled_from(IDS[:2]))
    def delete_on_the_server(self, judge_id):
        if judge := self.server.pop(judge_id, None):
            judge.on_mock.delete()

    # The user

    def pulled_files(self, *ids):
        """List the files that a pull has written, and that are still there."""
        names = []
        for judge_id in self.pulled.keys() & (ids or IDS):
            names.append(f"{judge_id}.json")
            names += [f"{judge_id}/{name}" for name in self.pulled[judge_id][1]["source"]]
        return sorted(name for name in names if (self.folder / name).exists())

    def pick_file(self, pick):
        names = self.pulled_files()
        return names[pick % len(names)] if names else None

    @rule(pick=picks)
    def edit_a_file(self, pick):
        if name := self.pick_file(pick):
            path, mine = self.folder / name, f"mine {next(self.counter)}"
            if name.endswith(".json"):
                mine = json.dumps(edited(json.loads(path.read_bytes()), {"judge.name": mine}))
            path.write_text(mine)
            self.edits.add(name)

    @rule(judge_id=judge_ids, name=st.sampled_from([*SOURCE_NAMES, "../README.md"]))
    def add_a_file(self, judge_id, name):
        name = os.path.normpath(f"{judge_id}/{name}")
        path = self.folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"mine {next(self.counter)}")
            (self.edits if name in self.pulled_files() else self.own).add(name)

    @rule(pick=picks)
    def delete_a_file(self, pick):
        names = self.pulled_files() + sorted(self.own)
        if names:
            name = names[pick % len(names)]
            (self.folder / name).unlink()
            self.edits.discard(name)
            self.own.discard(name)
        self.check()

    @rule(pick=picks)
    def reformat_a_file(self, pick):
        if name := self.pick_file(pick):
            path = self.folder / name
            text = path.read_text(encoding="utf-8-sig")
            if name.endswith(".json"):
                text = json.dumps(json.loads(text), indent=pick, sort_keys=True)
            path.write_text(text, encoding="utf-8-sig", newline="\r\n")

    # The commands

    def run(self, *words):
        output = io.StringIO()
        with redirect_stdout(output), redirect_stderr(output):
            status = main([words[0], str(self.folder), *words[1:]])
        self.output = output.getvalue()
        assert "SECRET" not in self.output
        assert not any(b"SECRET" in content for content in files(self.folder).values())
        return status

    def judges_in_the_folder(self):
        return [judge_id for judge_id in IDS if self.pulled_files(judge_id)]

    def served(self, judge_id, version):
        """Return the minor number and the content that the server has, or None."""
        judge = self.server.get(judge_id)
        minor = judge.minor_of(version) if judge else None
        return None if minor is None else (minor, judge.versions[minor])

    @initialize(version=st.sampled_from([None, "latest", "1.0"]))
    def start(self, version):
        self.pull_some([AGENT, CODE], version, False)
        self.pull_some([UNKNOWN], None, False)

    @rule(version=versions, prune=st.booleans(), force=st.booleans())
    def pull_all(self, version, prune, force):
        self.pull([], version, prune, force)

    @rule(ids=st.lists(judge_ids, min_size=1, unique=True), version=versions, force=st.booleans())
    def pull_some(self, ids, version, force):
        self.pull(ids, version, False, force)

    def pull(self, ids, version, prune, force):
        present = self.judges_in_the_folder()
        asked = {key: version or self.asked.get(key, "production") for key in ids or present}
        gone = {key for key in asked if prune and key not in self.server}
        wanted = {key: self.served(key, asked[key]) for key in asked.keys() - gone}
        edits = {name for name in self.edits if name.startswith(tuple(asked))}

        before = files(self.folder)
        flags = ["--version", version] if version else []
        status = self.run("pull", *ids, *flags, *["--prune"] * prune, *["--force"] * force)
        after = files(self.folder)
        for name in self.own if force else self.own | self.edits:
            assert after.get(name) == before[name], f"the user's {name} is lost"

        can_succeed = wanted and all(wanted.values()) and not self.is_in_the_way(wanted)
        if not can_succeed or (edits and not force):
            assert (status, after) == (2, before)
            return
        assert status == 0
        self.edits -= edits
        for judge_id in gone:
            assert not self.pulled_files(judge_id)
        self.pulled |= wanted
        kept = self.judges_in_the_folder()
        self.pulled = {key: self.pulled[key] for key in kept}
        self.asked = {key: (self.asked | asked)[key] for key in kept}
        for judge_id in wanted:
            assert self.holds(judge_id, wanted[judge_id], apart_from=self.own)
        self.check()

    def is_in_the_way(self, wanted):
        names = {f"{key}/{name}" for key in wanted for name in wanted[key][1]["source"]}
        return bool(names & self.own)

    def holds(self, judge_id, served, apart_from=()):
        """Return whether the folder has this version of a judge, as far as a reader can tell."""
        path = self.folder / f"{judge_id}.json"
        if served is None or not path.exists():
            return False
        minor, content = served
        judge = json.loads(path.read_bytes())["judge"]
        assert judge["runtime"].items() >= HARMLESS.items()
        source = {}
        for name, data in files(self.folder / judge_id).items() if content["source"] else ():
            if f"{judge_id}/{name}" not in apart_from:
                source[name] = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        key = self.pulled[judge_id][1]["key"]  # The file has only its mask.
        saved = {"text": judge["name"], "key": key, "source": source}
        return (judge["judge_minor_version"], saved) == (minor, content)

    @rule()
    def check(self):
        present = self.judges_in_the_folder()
        agrees = all(self.holds(key, self.served(key, self.asked[key])) for key in present)
        before = files(self.folder)
        assert (self.run("check") == 0) == bool(present and agrees)
        assert files(self.folder) == before

    @rule()
    def follow_the_advice_of_check(self):
        """Do as `check` says, and see that the folder then agrees, and no work is lost."""
        if self.run("check") != 1:
            return
        advice = self.output.splitlines()[-1]
        if "by hand" in advice:  # It has no command, since every judge is gone.
            return
        for names in re.findall(r"move (.*?), which pull did not write", advice):
            for name in names.split(", "):
                Path(name).unlink()
                self.own.remove(os.path.relpath(name, self.folder))
        for name in self.edits:
            assert re.search(f"copy any work of yours out of [^;]*{name}", advice)
        for command in re.findall(r"`judge-client pull (.*?)`", advice):
            words = shlex.split(command)
            version = words[words.index("--version") + 1] if "--version" in words else None
            ids = [word for word in words if word in IDS]
            self.pull(ids, version, "--prune" in words, "--force" in words)
        assert self.run("check") == 0


def test_a_pulled_folder_keeps_its_guarantee(mock, tmp_path):
    sample = settings(max_examples=examples(15), stateful_step_count=20)
    run_state_machine_as_test(lambda: PulledFolder(mock, tmp_path), settings=sample)
