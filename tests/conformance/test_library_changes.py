"""A run leaves a host's hypothesis as it was."""

from support import python

RUN = """
from judge_conformance import Suite
assert Suite(quick=True).run().exit_status == 0
"""


def test_a_run_leaves_the_hosts_hypothesis_folder_alone(tmp_path):
    script = f"""
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
set_hypothesis_home_dir("mine")
{RUN}
print(storage_directory(intent_to_write=False).home_directory)
"""
    assert python("-c", script, cwd=tmp_path).stdout == "mine\n"
