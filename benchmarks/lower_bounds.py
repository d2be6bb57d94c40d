"""Install every requirement at its lowest allowed version, in a new environment, and run the tests there."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from packaging.requirements import Requirement

from benchmarks.timing import print_table
from reliability.paths import ROOT


def lowest_versions() -> dict[str, str]:
    lines = (line.partition("#")[0].strip() for line in (ROOT / "requirements.txt").read_text("utf-8").splitlines())
    return {
        each.name: next(bound.version for bound in each.specifier if bound.operator in (">=", "~="))
        for each in map(Requirement, filter(None, lines))
    }


def main() -> None:
    lowest = lowest_versions()
    with tempfile.TemporaryDirectory() as folder:
        venv.create(environment := Path(folder, "environment"), with_pip=True)
        python = environment / ("Scripts" if os.name == "nt" else "bin") / "python"
        pins = [f"{name}=={version}" for name, version in lowest.items()]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *pins, "--editable", f"{ROOT}[test]"], check=True)
        print_table("Installed", ("Package", "Version"), lowest.items())
        options = ("--quiet", "--tb=short", "--numprocesses=3", "--dist=loadfile", *sys.argv[1:])
        sys.exit(subprocess.call([python, "-m", "pytest", *options], cwd=ROOT))


if __name__ == "__main__":
    main()
