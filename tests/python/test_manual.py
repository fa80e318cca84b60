"""The examples of the manual for Python and for Slurm work."""

import os
import re
import shlex
import subprocess
import sys

import pytest

import situa
from support import COMMAND, ROOT


def blocks_of(page, folder):
    """Saves the page's models in the folder."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^```([^\n]+)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    for mark, text in blocks:
        if mark.startswith("situa title="):
            (folder / mark.partition("=")[2]).write_text(text, encoding="utf-8")
    return blocks


def test_the_python_blocks_run_in_order(tmp_path):
    script = "\n".join(text for mark, text in blocks_of("python.md", tmp_path) if mark == "python")
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "ModelWarning" not in done.stderr
    assert (tmp_path / "workshop.html").exists()
    assert (tmp_path / "comparison").is_dir()


def test_the_slurm_array_gives_the_whole_run(tmp_path):
    class Idle:
        def submit(self, *_):
            pytest.fail("the folder lacks a replication")

    job, merge = (text for mark, text in blocks_of("results-folder.md", tmp_path) if mark == "bash")
    for script, number in [(job, 1), (job, 2), (job, 3), (job, 4), (merge, "")]:
        shell = ["bash", "-ec", f'situa() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}']
        subprocess.run(shell, cwd=tmp_path, env=os.environ | {"SLURM_ARRAY_TASK_ID": str(number)}, check=True)
    model = situa.load(tmp_path / "desk.situa")
    joined = model.run(replications=200, out=tmp_path / "all", executor=Idle())
    assert joined.to_dict() == model.run(replications=200).to_dict()
