"""A run, and `strategies`, outlive a change in the private names of the libraries they use."""

import pytest

from support import python

RUN = """
from judge_conformance import Suite
assert Suite(quick=True).run().exit_status == 0
"""
DRAW = """
from hypothesis import given, settings
from judge_client import models
from judge_conformance.strategies import responses

@settings(max_examples=5, database=None, deadline=None)
@given(responses())
def check(document):
    models.LookupResponse.from_dict(document)

check()
"""


@pytest.mark.parametrize(
    ("change", "use"),
    [
        ("import hypothesis.core as m; del m.RepresentationPrinter", RUN),
        ("import hypothesis.configuration as m; del m.set_hypothesis_home_dir", RUN),
        ("import schemathesis.generation.jsonschema.builder as m; del m.build", DRAW),
        ("import schemathesis.generation.jsonschema.builder as m; m.build = lambda: 0", DRAW),
    ],
    ids=range(4),
)
def test_a_private_name_is_gone(tmp_path, change, use):
    result = python("-c", f"{change}\n{use}", cwd=tmp_path)
    assert result.returncode == 0, result.stderr


def test_a_run_leaves_the_hosts_hypothesis_folder_alone(tmp_path):
    script = f"""
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
set_hypothesis_home_dir("mine")
{RUN}
print(storage_directory(intent_to_write=False).home_directory)
"""
    assert python("-c", script, cwd=tmp_path).stdout == "mine\n"
