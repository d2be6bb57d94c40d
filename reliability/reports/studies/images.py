"""A study's chart as SVG or PNG. Plotly's own export needs a browser, so Matplotlib redraws the chart's data."""

import io
import textwrap
import warnings
from html import unescape
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from reliability.reports.report import Chart
from reliability.reports.style import DASHES

_DASHES = dict(zip(DASHES, ("-", "--", ":", "-.", (0, (8, 3)), (0, (8, 3, 1, 3))), strict=True))
_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle-up": "^", "x": "X", "star": "*"}
_WIDTH_INCHES = 7
_PIXELS_AN_INCH = 90
_LONGEST_NAME = 60


def image(chart: Chart, kind: str, footer: str, description: str) -> bytes:
    """`kind` is svg or png. The footer is printed under the chart, and the description kept in the file's metadata."""
    layout = chart.figure.layout
    drawing = Figure((_WIDTH_INCHES, layout.height / _PIXELS_AN_INCH + 0.6), layout="constrained")
    axes = drawing.add_subplot()
    drawn = [(_draw(axes, trace), trace) for trace in chart.figure.data]
    for shape in layout.shapes:
        if shape.yref == "y domain":
            axes.axvline(shape.x0, **_line(shape.line))
        elif shape.xref == "x domain":
            axes.axhline(shape.y0, **_line(shape.line))
        else:
            axes.plot([shape.x0, shape.x1], [shape.y0, shape.y1], **_line(shape.line))
    _dress(axes.xaxis, layout.xaxis)
    _dress(axes.yaxis, layout.yaxis)
    axes.set(xlim=layout.xaxis.range, ylim=layout.yaxis.range)
    axes.spines[["top", "right"]].set_visible(False)
    if named := [(handle, _name(trace.name)) for handle, trace in drawn if trace.showlegend is not False]:
        handles, names = zip(*named, strict=True)
        under = (0.5, -0.55 / (layout.height / _PIXELS_AN_INCH - 1))
        axes.legend(handles, names, loc="upper center", bbox_to_anchor=under, ncols=2, frameon=False, handlelength=3)
    drawing.suptitle(_plain(textwrap.fill(chart.title, 75)), fontsize=11)
    drawing.supxlabel(_plain(textwrap.fill(footer, 140)), fontsize=6, color="0.35")
    output = io.BytesIO()
    with warnings.catch_warnings():
        # Its warning about a missing glyph would quote the user's text in the log.
        warnings.simplefilter("ignore", UserWarning)
        drawing.savefig(output, format=kind, dpi=300, metadata={"Title": chart.title, "Description": description})
    return output.getvalue()


def _draw(axes: Axes, trace: Any) -> Any:
    if trace.fill:
        return axes.fill(trace.x, trace.y, color=trace.fillcolor, alpha=trace.opacity, linewidth=0)[0]
    style = _line(trace.line) if "lines" in trace.mode else {"linestyle": "none"}
    if "markers" in trace.mode:
        style |= {"marker": _MARKERS[trace.marker.symbol], "color": trace.marker.color, "markersize": 5}
    x_bars, y_bars = (
        None if bars.array is None else [bars.arrayminus, bars.array] for bars in (trace.error_x, trace.error_y)
    )
    return axes.errorbar(trace.x, trace.y, y_bars, x_bars, elinewidth=1.2, **style)


def _line(line: Any) -> dict[str, Any]:
    return {"color": line.color, "linestyle": _DASHES[line.dash], "linewidth": line.width * 0.7}


def _dress(axis: Axis, given: Any) -> None:
    axis.set_label_text(_name(given.title.text or ""))
    if given.tickvals is not None:
        axis.set_ticks(given.tickvals, list(map(_name, given.ticktext)))
        return
    axis.grid(True, color="0.92")
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if (given.tickformat or "").endswith("%"):
        axis.set_major_formatter(PercentFormatter(1))


def _name(text: str) -> str:
    return _plain(textwrap.fill(unescape(text), _LONGEST_NAME, max_lines=2))


def _plain(text: str) -> str:
    """Matplotlib would read text between dollar signs as mathematics."""
    return text.replace("$", r"\$")
