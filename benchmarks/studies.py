"""The studies' waits, by the clock and on all cores. Each runs as its command does, in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.scale import noisy_table, own
from benchmarks.timing import print_table

HEADER = ["Work", "Seconds", "Processor seconds", "Peak memory (MB)", "Finding"]
_COMMAND = [sys.executable, "-c", "from reliability.cli import main; main()", "study"]


def measured(title: str, *arguments: str) -> list[object]:
    start = time.perf_counter()
    with subprocess.Popen([*_COMMAND, *arguments, "--format", "json"], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        summary = json.load(process.stdout)["summary"]
        usage = os.wait4(process.pid, 0)[2]
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    times = (time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
    return [title, *(f"{each:.1f}" for each in times), f"{megabytes:,.0f}", summary[0]]


def cleveland_rows() -> Iterator[list[object]]:
    yield measured("All reliability measures, the paper's protocol", "measures", "--protocol", "paper")
    yield measured("All reliability measures, cross-fitted", "measures")
    yield measured("Against the physicians", "physicians")
    yield measured("Every setting and comparator", "settings")
    yield measured("For a journal, with a second hospital", "journal", "--test", "cad-hungary")
    for model in ("svm", "rvm"):
        yield measured(f"Ten shuffles of the labels, {model.upper()}", "shuffles", "--model", model)


def nine_diagnoses_rows() -> Iterator[list[object]]:
    yield measured("All reliability measures", "measures", "--cohort", "abdominal-pain")
    yield measured("Every setting and comparator", "settings", "--cohort", "abdominal-pain")
    yield measured("The SVM on-line", "online", "--cohort", "abdominal-pain", "--model", "svm")


def usps_rows(path: Path) -> Iterator[list[object]]:
    cohort = ("--cohort", str(path))
    yield measured("1-nearest-neighbour on-line, all 9,298 digits", "online", *cohort)
    yield measured("The martingale, in file order and shuffled", "drift", *cohort)
    yield measured("The degree-5 SVM's p-values of four digits", "examples", *cohort, "--split")


def whole_report_rows() -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        table = pd.read_csv(path := noisy_table(Path(folder), 5_000, 20))
        days = pd.date_range("2015-01-01", periods=len(table)).astype(str)
        table.assign(centre=["A", "B", "C", "D"] * 1_250, seen=days, score=table.iloc[:, :3].sum(axis=1)).to_csv(
            path, index=False
        )
        columns = ("--centre", "centre", "--date", "seen", "--against", "score", "--out", f"{folder}/report")
        yield measured("Four centres, dates and a score; every export", "journal", *map(str, own(path)), *columns)


def main() -> None:
    print_table("The journal's report on 5,000 × 20", HEADER, whole_report_rows())
    print_table("Studies on Cleveland", HEADER, cleveland_rows())
    print_table("Studies on nine diagnoses", HEADER, nine_diagnoses_rows())
    usps = Path(os.environ.get("HEDGEDX_REFERENCE_DATA", ""), "usps", "usps_int16.npz")
    if usps.is_file():
        print_table("Studies on USPS", HEADER, usps_rows(usps))
    else:
        print("USPS skipped: HEDGEDX_REFERENCE_DATA does not name a folder that holds usps/usps_int16.npz.")


if __name__ == "__main__":
    main()
