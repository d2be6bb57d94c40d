"""Numbers and lists as a reader expects them."""

import numpy as np

from reliability.words import counted

_MORE_DECIMALS = 3


def rounded(value: float, decimals: int, never: tuple[float, ...] = (0,)) -> str:
    """With more decimals where it would pass for one of `never`, and so for "no difference", "none" or "all"."""
    for places in range(decimals, decimals + _MORE_DECIMALS + 1):
        if round(value, places) not in never:
            return f"{value:,.{places}f}"
    return f"{value:z,.{decimals}f}"


def share(value: float, decimals: int = 0) -> str:
    """Of patients who were counted."""
    return f"{rounded(100 * value, decimals, (0, 100))}%"


def amount(value: float) -> str:
    """To four digits, and never with an exponent."""
    return np.format_float_positional(value, 4, fractional=False, trim="-")


def chance(probability: float, decimals: int = 0) -> str:
    """A probability about one patient, which is never 0% or 100%."""
    least = 10.0**-decimals
    if probability * 100 < least:
        return f"under {least:g}%"
    if probability * 100 > 100 - least:
        return f"over {100 - least:g}%"
    return f"{probability:.{decimals}%}"


def chance_range(low: float, high: float) -> str:
    ends = chance(low), chance(high)
    return ends[0] if ends[0] == ends[1] else " to ".join(ends)


def in_100(probability: float) -> str:
    words = chance(probability).replace("%", " in 100")
    return f"about {words}" if words[0].isdigit() else words


def short_of_certain(probability: float) -> float:
    """The same for a column that must stay numeric to sort, and is shown with one decimal."""
    return min(max(probability, 0.001), 0.999)


def level(epsilon: float) -> str:
    return f"{100 * epsilon:g}%"


def p_value_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def tre_text(tre: float) -> str:
    """Many decimals, because an SVM's TREs all lie near 1."""
    return f"{tre:.6f}"


def patients_in_rows(patients: int, rows: int, kind: str = "patient") -> str:
    return counted(patients, kind) + (f" in {rows:,} rows" if rows > patients else "")


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]
