"""The error for input that has more than one reading."""

from collections.abc import Mapping

from reliability.errors import InputError, Problem


class Question(InputError):
    """Call again with the keyword `option` set to one of `choices`, which maps each value to its meaning in words."""

    def __init__(self, problem: str | Problem, option: str, choices: Mapping[str, str]) -> None:
        super().__init__(problem)
        self.option = option
        self.choices = dict(choices)

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self.problems[0], self.option, self.choices)
