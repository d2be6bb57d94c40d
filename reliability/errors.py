"""The error raised for anything a user can put right."""

from collections.abc import Iterable
from dataclasses import dataclass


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
