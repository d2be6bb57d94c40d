"""Run HedgeDx, its tests or its benchmarks. Each task first sets up what it needs in .venv.

python tasks.py run [hedgedx's arguments]
python tasks.py test [pytest's arguments]
python tasks.py benchmarks [names]
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).absolute().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
OLDEST_PYTHON = (3, 11)


def call(*command: object, folder: Path = ROOT) -> None:
    """Run a command, and end with its exit status if it fails."""
    status = subprocess.call([str(part) for part in command], cwd=folder)
    if status:
        sys.exit(status)


def install(extras: str = "") -> None:
    """Install the project, unless that was done since its requirements last changed or the folder moved."""
    requirements = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
    digest = hashlib.sha256(requirements + os.fsencode(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    print("Setting up .venv. The first time takes a few minutes.", file=sys.stderr)
    if not shutil.which("pip", path=PROGRAMS) or not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    # Most of what is installed is never imported, and compiling it all takes as long as the rest.
    options = ("--quiet", "--disable-pip-version-check", "--no-compile")
    call(PYTHON, "-m", "pip", "install", *options, "--editable", f".{extras}")
    stamp.write_text(digest)


def installed_browser() -> str | None:
    """The system's Chromium, the lightest build first. Without one, Playwright fetches its own."""
    return next(filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser"))), None)


def install_with_browser() -> None:
    install("[test]")
    if not installed_browser():
        call(PYTHON, "-m", "playwright", "install", "chromium")


def run(*arguments: str) -> None:
    install()
    call(PROGRAMS / "hedgedx", *arguments, folder=Path.cwd())


def test(*arguments: str) -> None:
    install_with_browser()
    call(PYTHON, "-m", "ruff", "check", ".")
    call(PYTHON, "-m", "ruff", "format", "--check", ".")
    # The workers take the cores, so BLAS starts no threads of its own. The third fills the browsers' waits.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with subprocess.Popen([PYTHON, "-m", "mypy"], cwd=ROOT) as types:
        call(PYTHON, "-m", "pytest", "--numprocesses=3", "--dist=loadfile", "--no-loadscope-reorder", *arguments)
    sys.exit(types.returncode)


def benchmarks(*names: str) -> None:
    install_with_browser()
    call(PYTHON, "-m", "benchmarks", *names)


def main() -> None:
    tasks = {task.__name__: task for task in (run, test, benchmarks)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("HedgeDx needs Python {}.{} or later.".format(*OLDEST_PYTHON))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Nothing in .venv is compiled until it is first imported.
    try:
        tasks[sys.argv[1]](*sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
