"""Labelled estimates: forest plots, bars, and lines with intervals."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from oncoweave.charts.base import BLUE, HEIGHT, INK, ROW, WIDTH, Spec, chart, colour, finish, guide, tips


def _labels() -> alt.Y:
    return alt.Y("label:N", sort=None, title=None, axis=alt.Axis(ticks=False, domain=False, labelPadding=6))


def forest(
    rows: pd.DataFrame,
    title: str,
    *,
    reference: float,
    log: bool = False,
    colours: dict[str, str] | None = None,
) -> Spec:
    """`label`, `estimate`, `low` and `high`, in order; `group` too if there are `colours`."""
    ends = np.append(rows[["low", "estimate", "high"]].to_numpy(dtype=float), reference)
    low, high = float(np.nanmin(ends)), float(np.nanmax(ends))
    margin = 0.04 * (high - low)
    domain = [max(low / 1.1, 0.01), min(high * 1.1, 100)] if log else [low - margin, high + margin]
    scale = alt.Scale(type="log" if log else "linear", domain=domain, nice=False, clamp=True)
    narrow = domain[1] / domain[0] < 6 if log else False
    ticks = (0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5) if narrow else (0.01, 0.05, 0.2, 0.5, 1, 2, 5, 20, 100)
    axis = (
        alt.Axis(values=[t for t in ticks if domain[0] <= t <= domain[1]], format="~g")
        if log
        else alt.Axis(tickCount=6)
    )
    text = [
        f"{estimate:.2f}" + ("" if np.isnan(below) else f" ({below:.2f} to {above:.2f})" if above < 1000 else " (wide)")
        for estimate, below, above in rows[["estimate", "low", "high"]].to_numpy(dtype=float)
    ]
    ink: Any = colour(colours) if colours else alt.value(BLUE)
    base = chart().encode(_labels(), tooltip=tips(label="Name", text=title))
    width = WIDTH - 170
    drawing = alt.layer(
        base.mark_rule(strokeWidth=2).encode(
            alt.X("low:Q", scale=scale, axis=axis, title=title), x2="high:Q", color=ink
        ),
        base.mark_circle(size=60, opacity=1).encode(x="estimate:Q", color=ink),
        base.mark_text(align="left", fontSize=11, color=INK).encode(x=alt.value(width + 10), text="text:N"),
        guide(x=reference),
    ).properties(width=width, height=max(ROW * len(rows), min(34 * len(rows), 150)))
    return finish(drawing, rows=rows.assign(text=text))


def bars(rows: pd.DataFrame, title: str, *, colours: dict[str, str] | None = None, percent: bool = False) -> Spec:
    """`label` and `value`, in order; `group` too if there are `colours`."""
    ink: Any = colour(colours) if colours else alt.value(BLUE)
    x = alt.X("value:Q", title=title, axis=alt.Axis(tickCount=5, format=".0%" if percent else ",~r"))
    drawing = chart().mark_bar().encode(x, _labels(), color=ink, tooltip=tips(label="Name", value=title))
    return finish(drawing.properties(width=WIDTH - 110, height=ROW * len(rows)), rows=rows)


def lines(
    rows: pd.DataFrame,
    x_title: str,
    y_title: str,
    colours: dict[str, str],
    *,
    reference: float | None = None,
    diagonal: bool = False,
    points: bool = True,
) -> Spec:
    """`x`, `y`, `low` and `high` for each `group`. A `diagonal` puts both axes from 0 to 1."""
    scale = alt.Scale(domain=[0, 1]) if diagonal else alt.Scale(zero=False)
    x = alt.X("x:Q", title=x_title, scale=scale, axis=alt.Axis(tickCount=7))
    base = chart().encode(x, colour(colours).legend(title=None, columns=4, symbolOpacity=1))
    band = base.mark_rule(opacity=0.5) if diagonal else base.mark_area(opacity=0.1)
    tooltip = tips(group="Series", x=x_title, y=y_title, low="95% from", high="to")
    layers: list[Any] = [
        base.mark_line(point=points).encode(alt.Y("y:Q", title=y_title, scale=scale), tooltip=tooltip),
        band.encode(y="low:Q", y2="high:Q"),
    ]
    if reference is not None:
        layers.append(guide(y=reference))
    if diagonal:
        layers.append(guide(x=0, y=0, x2=1, y2=1))
    return finish(alt.layer(*layers).properties(width=WIDTH, height=HEIGHT), rows=rows)
