"""The error raised for anything a user can put right, and the checks that raise it most often."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite
from numbers import Real


@dataclass(frozen=True)
class Problem:
    """What is wrong, and where. `message` says what is allowed; `row` counts as the user's spreadsheet does."""

    message: str
    row: int | None = None
    column: str | None = None
    value: str | None = None

    def __str__(self) -> str:
        place = [
            f"row {self.row}" if self.row is not None else "",
            f"column '{self.column}'" if self.column is not None else "",
            f"value '{self.value}'" if self.value is not None else "",
        ]
        where = ", ".join(filter(None, place))
        return f"{where[0].upper()}{where[1:]}: {self.message}" if where else self.message


class InputError(ValueError):
    """Bad input. Its text may quote patient values, so it is shown to the user and never logged."""

    def __init__(self, problems: str | Problem | Iterable[Problem]) -> None:
        if isinstance(problems, str):
            problems = Problem(problems)
        self.problems = (problems,) if isinstance(problems, Problem) else tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def checked_positive(name: str, value: object) -> float:
    if not isinstance(value, Real) or not isfinite(value) or value <= 0:
        raise InputError(f"{name} is {value!r}; it must be a number above 0.")
    return float(value)


def checked_choice(name: str, value: object, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise InputError(f"{name} is {value!r}; it must be one of: {', '.join(allowed)}.")
