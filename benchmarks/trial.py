"""Every promise, on fresh patients of many simulated cohorts. Words after the command choose scenarios by name."""

import argparse
import sys
from collections.abc import Iterator

from joblib import Parallel, delayed

from benchmarks.timing import print_table
from tests.trial.promises import Outcome, run_trial
from tests.trial.scenarios import SCENARIOS

SHARPNESS = {"single": "One diagnosis", "reliable": "Reliable", "stopped": "Stopped"}


def cell(outcome: Outcome, name: str) -> str:
    promise = outcome.promises.get(name)
    if promise is None or promise.worst is None:
        return "–"
    figure = f"{100 * promise.worst:{'+' if promise.low == -promise.high else ''}.1f}"
    return figure if promise.kept else f"**{figure} broken**"


def rows(outcomes: dict[str, list[Outcome]], promises: list[str]) -> Iterator[list[str]]:
    for name, by_model in outcomes.items():
        kept = ([cell(each, promise) for each in by_model] for promise in promises)
        sharp = (
            [f"{100 * each.sharpness[key]:.0f}" for each in by_model if key in each.sharpness] for key in SHARPNESS
        )
        yield [name, *(" / ".join(cells) if set(cells) != {"–"} else "" for cells in (*kept, *sharp))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--models", nargs="+", default=["svm", "rvm"])
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    names = [name for name in SCENARIOS if not asked.words or any(word in name for word in asked.words)]
    tasks = (delayed(run_trial)(SCENARIOS[name], model, seed=asked.seed) for name in names for model in asked.models)
    done = iter(Parallel(n_jobs=-1, batch_size=1)(tasks))
    outcomes = {name: [next(done) for _ in asked.models] for name in names}
    everything = [each for by_model in outcomes.values() for each in by_model]
    promises = list(dict.fromkeys(name for each in everything for name in each.promises))
    header = ["Scenario", *(name[0].upper() + name[1:] for name in promises), *SHARPNESS.values()]
    print_table(f"In percent, for {' / '.join(asked.models)}", header, rows(outcomes, promises))
    if broken := sum(len(each.broken) for each in everything):
        sys.exit(f"Promises broken: {broken}.")


if __name__ == "__main__":
    main()
