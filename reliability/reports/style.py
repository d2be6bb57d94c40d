"""The look of every chart: colour-blind-safe, legible on light and dark, and never told apart by colour alone."""

from collections.abc import Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's hues, with the darkest and the lightest drawn toward the middle so that both themes show them.
BLUE, ORANGE, GREEN, PINK, AMBER, SKY, GREY = (
    "#1a82c4",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#c98a00",
    "#56b4e9",
    "#84888f",
)
COLOURS = (BLUE, ORANGE, GREEN, PINK, AMBER, SKY, GREY)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
GUIDE = {"color": GREY, "dash": "dot", "width": 1.5}
"""For reference lines."""
TURNING_TICKS = {"autotickangles": [0, -90]}
"""For an axis of words: level where they fit, and upright on a screen where they would run into each other."""


def literal(text: str) -> str:
    """Text that Plotly shows as it is. It would otherwise read tags and links in a user's labels."""
    return escape(text, quote=False)


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "dash": DASHES[index % len(DASHES)], "width": 2.5}


def figure(traces: Sequence[Any], x: dict[str, Any], y: dict[str, Any], height: int = 380, **layout: Any) -> go.Figure:
    """A figure with these axes, and its legend below them."""
    base = {
        "template": {},
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "xaxis": {"automargin": True, "fixedrange": True, "zeroline": False, **x},
        "yaxis": {"automargin": True, "fixedrange": True, "zeroline": False, **y},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0},
    }
    return go.Figure(list(traces), base | layout)


def guide(**place: Any) -> dict[str, Any]:
    """A reference line, for a layout's `shapes`: across the whole plot on each axis that `place` leaves out."""
    across = {"x0": 0, "x1": 1, "xref": "x domain"} if "x0" not in place else {}
    upward = {"y0": 0, "y1": 1, "yref": "y domain"} if "y0" not in place else {}
    return {"type": "line", "line": GUIDE, **across, **upward, **place}
