"""The few kinds of trace that the studies draw. All are scatter traces, which is what `images` can redraw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from reliability.evaluation.metrics import Estimate
from reliability.reports.report import Column
from reliability.reports.style import COLOURS, GUIDE, figure, guide, line_style, literal

SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")
PERCENT = {"tickformat": ".0%"}


def line(name: str, x: ArrayLike, y: ArrayLike, index: int) -> go.Scatter:
    return go.Scatter(x=np.asarray(x), y=np.asarray(y), mode="lines", line=line_style(index), name=literal(name))


def reference(name: str, x: ArrayLike, y: ArrayLike, **style: Any) -> go.Scatter:
    """A line to compare with. With no name it is left out of the legend."""
    return go.Scatter(x=x, y=y, mode="lines", line=GUIDE | style, name=literal(name), showlegend=bool(name))


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, index: int) -> go.Scatter:
    return go.Scatter(
        x=np.append(x, np.flip(x)),
        y=np.append(low, np.flip(high)),
        mode="none",
        fill="toself",
        fillcolor=COLOURS[index % len(COLOURS)],
        opacity=0.18,
        showlegend=False,
        hoverinfo="skip",
    )


def points(name: str, x: ArrayLike, y: ArrayLike, index: int, **more: Any) -> go.Scatter:
    marker = {"color": COLOURS[index % len(COLOURS)], "symbol": SYMBOLS[index % len(SYMBOLS)], "size": 9}
    return go.Scatter({"x": x, "y": y, "mode": "markers", "marker": marker, "name": literal(name)} | more)


def estimates(
    name: str, places: Sequence[float], values: Sequence[Estimate | None], index: int, along: str = "y", **more: Any
) -> go.Scatter:
    """Points with their intervals `along` one axis. One that could not be estimated is left out."""
    known = [(place, each.value, each.low, each.high) for place, each in zip(places, values, strict=True) if each]
    at, value, low, high = np.reshape(known, (-1, 4)).T
    bars = {
        "array": np.maximum(high - value, 0),
        "arrayminus": np.maximum(value - low, 0),
        "color": COLOURS[index % len(COLOURS)],
        "width": 0,
    }
    x, y = (at, value) if along == "y" else (value, at)
    return points(name, x, y, index, **{f"error_{along}": bars}, **more)


def forest(
    rows: Sequence[str], series: Mapping[str, Sequence[Estimate | None]], x: dict[str, Any], marks: Sequence[float] = ()
) -> go.Figure:
    """A row for each name, with each series' estimate on it, and an upright line at each of `marks`."""
    places, offsets = -np.arange(len(rows)), (len(series) / 2 - 0.5 - np.arange(len(series))) * 0.6 / len(series)
    traces = [
        estimates(name, places + offsets[index], values, index, "x", showlegend=len(series) > 1)
        for index, (name, values) in enumerate(series.items())
    ]
    names = {
        "tickvals": places,
        "ticktext": list(map(literal, rows)),
        "range": [0.5 - len(rows), 0.5],
        "showgrid": False,
    }
    height = 130 + len(rows) * (14 + 12 * len(series))
    return figure(traces, x, names, height, shapes=[guide(x0=mark, x1=mark) for mark in marks])


def decimal(estimate: Estimate | float | None) -> str:
    return Column("", "decimal").text(estimate)


def percent(estimate: Estimate | float | None) -> str:
    return Column("", "percent").text(estimate)


def lead(estimate: Estimate | None) -> str:
    """A difference of two shares, in percentage points."""
    if estimate is None:
        return decimal(None)
    return f"{100 * estimate.value:+.1f} points ({100 * estimate.low:+.1f} to {100 * estimate.high:+.1f})"
