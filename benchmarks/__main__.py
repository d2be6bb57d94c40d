"""Run every benchmark, or those named, each in a process of its own so that none warms or crowds another."""

import ast
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil

_PACKAGES = ("hedgedx", "numpy", "scipy", "numba", "scikit-learn", "streamlit")


def benchmark_names() -> list[str]:
    """The modules here that have a `main`. The others are their helpers."""
    return [
        path.stem
        for path in sorted(Path(__file__).parent.glob("[!_]*.py"))
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in ast.parse(path.read_bytes()).body)
    ]


def machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    versions = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return (
        f"{platform.system()} on {platform.processor() or platform.machine()}, {os.cpu_count()} cores, "
        f"{memory:.0f} GiB. Python {platform.python_version()}, {versions}."
    )


def main() -> None:
    known = benchmark_names()
    names = sys.argv[1:] or known
    if not set(names) <= set(known):
        sys.exit(f"The benchmarks are {', '.join(known)}.")
    print(machine())
    failed = []
    for name in names:
        print(f"\n## {name}", flush=True)
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"]):
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
