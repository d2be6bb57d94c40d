"""A chart apart from what draws it. All text is plain, and no series is told from another by colour alone."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

# Okabe and Ito's hues, with the darkest and the lightest drawn toward the middle so that both themes show them.
COLOURS = ("#1a82c4", "#d55e00", "#009e73", "#cc79a7", "#c98a00", "#56b4e9", "#84888f")
BLUE, ORANGE, GREEN, *_, GREY = COLOURS
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")
AREA_OPACITY = 0.18

Side = Literal["above", "below", "right", "left"]


@dataclass(frozen=True, eq=False)
class Series:
    """With no name it is left out of the legend. Bars lie along x, and stack where they share a y."""

    name: str
    x: ArrayLike
    y: ArrayLike
    colour: str = GREY
    kind: Literal["points", "bars", "area"] = "points"
    dash: str | None = None
    """Of the line that joins the points, if any."""
    width: float = 2.5
    symbol: str | None = None
    hatch: str = ""
    x_spread: tuple[ArrayLike, ArrayLike] | None = None
    y_spread: tuple[ArrayLike, ArrayLike] | None = None
    """How far each point's interval reaches below it, and above."""
    words: Sequence[tuple[str, Side]] = ()
    """Beside each point."""


@dataclass(frozen=True, eq=False)
class Axis:
    title: str = ""
    percent: bool = False
    ends: tuple[float, float] | None = None
    from_zero: bool = False
    ticks: Sequence[float] | None = None
    names: Sequence[str] = ()
    """In place of the ticks' numbers. Such an axis has no grid."""
    remarks: Sequence[str] = ()
    """Under each name."""


@dataclass(frozen=True)
class Guide:
    """A reference line across the plot."""

    along: Literal["x", "y"]
    """The axis that `at` is on."""
    at: float
    words: str = ""
    colour: str = GREY
    dash: str = "dot"


@dataclass(frozen=True, eq=False)
class Plot:
    series: Sequence[Series]
    x: Axis
    y: Axis
    height: int = 380
    guides: Sequence[Guide] = ()


def wrapped(label: str, width: int) -> str:
    """On as many lines as it needs."""
    has_endless_word = any(len(word) > 2 * width for word in label.split())
    return textwrap.fill(label, width, break_long_words=has_endless_word)


def rows_axis(names: Sequence[str], width: int = 60) -> Axis:
    """For a row at each of 0, −1, −2 and so on."""
    ticks, ends = range(0, -len(names), -1), (0.5 - len(names), 0.5)
    return Axis(ends=ends, ticks=ticks, names=[wrapped(name, width) for name in names])
