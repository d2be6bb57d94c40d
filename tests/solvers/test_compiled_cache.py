import shutil
import subprocess
import sys

from reliability.paths import ROOT

CALLER = """
from reliability.solvers.callee import answer
from reliability.solvers.loops import compiled

@compiled
def ask():
    return answer()
"""
CALLEE = """
from reliability.solvers.loops import subroutine

@subroutine
def answer():
    return {}
"""


def test_a_change_to_a_callee_in_another_file_is_compiled(tmp_path):
    shutil.copytree(ROOT / "reliability", tmp_path / "reliability", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "reliability/solvers/caller.py").write_text(CALLER)

    def run(value):
        (tmp_path / "reliability/solvers/callee.py").write_text(CALLEE.format(value))
        code = "from reliability.solvers.caller import ask; print(ask(), sum(ask.stats.cache_hits.values()))"
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
