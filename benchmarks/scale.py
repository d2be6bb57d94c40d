"""Large cohorts and long lists through the CLI, from start to finish. Also draws docs/pictures/scale.svg."""

import json
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from matplotlib.figure import Figure

from benchmarks.timing import print_table
from reliability import load_cohort
from reliability.arrays import Floats
from reliability.cohorts.patients import describe_findings
from reliability.models.registry import clinical_models
from reliability.paths import ROOT
from reliability.reports.files import csv_text

HEDGEDX = Path(sysconfig.get_path("scripts")) / "hedgedx"
SIZES = (500, 1_000, 2_000, 5_000, 7_000, 10_000, 20_000)


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    method: str


def run(*words: object) -> Run:
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [HEDGEDX, *map(str, words), "--format", "json"], stdout=output, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise RuntimeError(f"hedgedx {words[0]} ended with status {process.returncode}")
        output.seek(0)
        result = json.load(output)
    return Run(seconds, peak / 1e9, (result[0] if isinstance(result, list) else result)["method"])


def noisy_table(folder: Path, patients: int, findings: int, seed: int = 0, gaps: float = 0.0) -> Path:
    """Two thirds numbers and one third yes/no. The labels overlap as clinical ones do: the best AUC is about 0.85."""
    rng = np.random.default_rng([seed, patients])
    X = rng.normal(size=(patients, findings))
    X[:, : findings // 3] = X[:, : findings // 3] > 0.5
    weights = np.random.default_rng(findings).normal(size=findings)
    risk = (X - X.mean(axis=0)) @ weights
    ill = rng.logistic(size=patients) < 1.7 * risk / risk.std() + 0.4 * X[:, -1] * X[:, -2] - 0.7
    return written(folder / f"{patients}x{findings}-{seed}.csv", np.where(rng.random(X.shape) < gaps, np.nan, X), ill)


def many_labels_table(folder: Path, patients: int, labels: int) -> Path:
    rng, y = np.random.default_rng(0), np.arange(patients) % labels
    X = rng.normal(size=(labels, 20))[y] + rng.normal(size=(patients, 20))
    return written(folder / f"{patients}-{labels}-labels.csv", X, np.char.add("d", y.astype(str)))


def one_patient(folder: Path, findings: int) -> Path:
    return written(folder / "patient.csv", np.zeros((1, findings)), np.zeros(1))


def written(path: Path, X: Floats, outcome: np.ndarray) -> Path:
    ill = outcome.astype(int) if outcome.dtype == bool else outcome
    pd.DataFrame(X.round(3)).add_prefix("f").assign(ill=ill).to_csv(path, index=False)
    return path


def cad_list(folder: Path, patients: int) -> Path:
    """Cleveland's patients, with each finding but age missing one time in five."""
    cad, rng = load_cohort("cad"), np.random.default_rng(0)
    values = cad.values[rng.integers(len(cad), size=patients)]
    values[:, 1:][rng.random(values[:, 1:].shape) < 0.2] = np.nan
    names = [field.name for field in cad.definition.fields]
    path = folder / f"cad-{patients}.csv"
    path.write_text(csv_text(names, (list(map(describe_findings(cad.definition, row).get, names)) for row in values)))
    return path


def own(table: Path) -> tuple[object, ...]:
    return "--cohort", table, "--outcome", "ill"


def plot(runs: dict[int, Run]) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    for axes, (measure, title) in zip(
        figure.subplots(1, 2), {"seconds": "Seconds", "gigabytes": "Peak memory (GB)"}.items(), strict=True
    ):
        for conformal, marker in (("full", "o"), ("split", "s")):
            sizes = [size for size, each in runs.items() if f"{conformal} conformal" in each.method]
            axes.plot(
                sizes, [getattr(runs[size], measure) for size in sizes], marker=marker, label=f"{conformal} conformal"
            )
        axes.set(xlabel="Patients, with 30 findings each", ylabel=title, ylim=0, xlim=0, xticks=range(0, 20_001, 5_000))
        axes.legend()
    figure.savefig(ROOT / "docs" / "pictures" / "scale.svg", metadata={"Date": None, "Creator": None})


def row(work: str, measured: Run) -> tuple[str, ...]:
    conformal = "split" if "split conformal" in measured.method else "full"
    return work, f"{measured.seconds:.1f} s", f"{measured.gigabytes:.2f} GB", conformal


def svm_rows(folder: Path) -> Iterator[tuple[str, ...]]:
    yield row("Assess 300 CAD patients with mixed gaps", run("assess", cad_list(folder, 300)))
    yield row("Assess 10,000 CAD patients with mixed gaps", run("assess", cad_list(folder, 10_000)))
    runs = {}
    for size in SIZES:
        runs[size] = run("evaluate", *own(largest := noisy_table(folder, size, 30)))
        yield row(f"Evaluate {size:,} × 30", runs[size])
    plot(runs)
    listed = run("assess", noisy_table(folder, 10_000, 30, seed=1), *own(largest))
    yield row(f"Assess 10,000 patients against {SIZES[-1]:,} × 30", listed)


def limit_rows(folder: Path, model: str) -> Iterator[tuple[str, ...]]:
    """At the limits on rows, on labels, and on patterns of gaps."""
    chosen, patient = ("--model", model), one_patient(folder, 20)
    for size in (10_000, 40_000, 100_000):
        table = noisy_table(folder, size, 20)
        yield row(f"First answer, {size:,} × 20", run("assess", patient, *own(table), *chosen))
    yield row("Evaluate 100,000 × 20", run("evaluate", *own(table), *chosen))
    for size in (1_000, 10_000):
        yield row(
            f"Evaluate {size:,} × 20, 50 labels", run("evaluate", *own(many_labels_table(folder, size, 50)), *chosen)
        )
    listed = run("assess", noisy_table(folder, 1_000, 20, 1, gaps=0.3), *own(noisy_table(folder, 1_000, 20)), *chosen)
    yield row("Assess 1,000 patients, each with other gaps, against 1,000 × 20", listed)


def main() -> None:
    header = ("Work", "Time", "Peak memory", "Conformal")
    with tempfile.TemporaryDirectory() as name:
        for model in clinical_models():
            run("evaluate", "--cohort", "wdbc", "--model", model)  # Any compilation happens here.
            print_table(f"At the limits, with the {model.upper()}", header, limit_rows(Path(name), model))
        print_table("Scale, with the SVM", header, svm_rows(Path(name)))


if __name__ == "__main__":
    main()
