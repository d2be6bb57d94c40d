"""Lists and counts in a sentence."""

from collections.abc import Sequence


def listed(words: Sequence[str], joiner: str = "and") -> str:
    return f" {joiner} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(words: Sequence[str], most: int, separator: str = ", ") -> str:
    return separator.join(words[:most]) + f" and {len(words) - most:,} more" * (len(words) > most)
