"""Every promise, on fresh patients of many simulated cohorts. Words after the command choose scenarios by name."""

import argparse
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from benchmarks.timing import print_table
from reliability.models.registry import clinical_models
from tests.trial.promises import PROMISES, Outcome, run_trial
from tests.trial.scenarios import SCENARIOS

SHARPNESS = {"single": "One diagnosis", "reliable": "Reliable", "stopped": "Stopped"}


def cell(outcome: Outcome, name: str) -> str:
    promise = outcome.promises.get(name)
    if promise is None or promise.worst is None:
        return "–"
    figure = f"{100 * promise.worst:{'+' if promise.low == -promise.high else ''}.1f}"
    return figure if promise.kept else f"**{figure} broken**"


def row(name: str, by_model: list[Outcome]) -> list[str]:
    kept = ([cell(each, promise) for each in by_model] for promise in PROMISES)
    sharp = ([f"{100 * each.sharpness[key]:.0f}" for each in by_model if key in each.sharpness] for key in SHARPNESS)
    return [name, *(" / ".join(cells) if set(cells) != {"–"} else "" for cells in (*kept, *sharp))]


def run(name: str, model: str, seed: int) -> Outcome:
    return run_trial(SCENARIOS[name], model, seed=seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--models", nargs="+", default=clinical_models())
    parser.add_argument("--seed", type=int, default=0)
    asked, broken = parser.parse_args(), []
    names = [name for name in SCENARIOS if not asked.words or any(word in name for word in asked.words)]

    def rows() -> Iterator[list[str]]:
        with ProcessPoolExecutor() as pool:
            running = {name: [pool.submit(run, name, model, asked.seed) for model in asked.models] for name in names}
            for name, by_model in running.items():
                outcomes = [each.result() for each in by_model]
                broken.extend(promise for each in outcomes for promise in each.broken)
                yield row(name, outcomes)

    header = ["Scenario", *(name[0].upper() + name[1:] for name in PROMISES), *SHARPNESS.values()]
    print_table(f"In percent, for {' / '.join(asked.models)}", header, rows())
    if broken:
        sys.exit(f"Promises broken: {len(broken)}.")


if __name__ == "__main__":
    main()
