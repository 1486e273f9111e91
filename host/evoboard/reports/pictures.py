"""Charts as PNG and GIF files, drawn by Matplotlib."""

import io
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from PIL import Image, PngImagePlugin

from evoboard.reports.drawing import FARTHEST, PALETTE, Axis, Chart, Mark
from evoboard.reports.saving import SIGNATURE, write_own
from evoboard.reports.svg import ticks_between
from evoboard_sim.evaluator import Floats

POINTS_PER_PIXEL = 0.72
PNG_DPI, GIF_DPI = 200, 100
HEADING_PIXELS = 50
LOG_TICKS = 5
GIF_FRAMES, GIF_COLOURS, FRAME_MS, PAUSE_MS = 80, 64, 90, 1500
LIGHT = {name: colours[0] for name, colours in PALETTE.items()}


def _outline(points: Floats) -> Outline:
    is_drawn = np.isfinite(points).all(axis=1)
    codes = np.where(np.append(False, is_drawn)[:-1], Outline.LINETO, Outline.MOVETO)
    return Outline(points[is_drawn], codes[is_drawn] if is_drawn.any() else None)


def _add(panel: Axes, mark: Mark, y: Axis, order: int) -> tuple[Any, Callable[[int], None]]:
    """The artist, and what sets it to a frame."""
    colour, width = LIGHT[mark.colour], mark.width * POINTS_PER_PIXEL
    points = np.where(np.isfinite(mark.points), mark.points.clip(-FARTHEST, FARTHEST), np.nan)
    if y.zero_at:
        points[:, 1] = np.maximum(points[:, 1], y.zero_at)
    artist: Any
    if mark.style == "fill":
        artist = panel.add_artist(PathPatch(_outline(points[:0]), color=colour, linewidth=0))
    elif mark.style == "dots":
        (artist,) = panel.plot([], "o", color=colour, markersize=width, markeredgewidth=0)
    else:
        (artist,) = panel.plot([], "--" if mark.style == "dashed" else "-", color=colour, linewidth=width)
        # Snapped to pixels, the short stroke behind a one-letter node would vanish.
        artist.set(solid_capstyle="round", snap=False)
    artist.set(zorder=1 + order / 100, label=mark.label)

    def show(frame: int) -> None:
        shown = points if mark.spans is None else points[slice(*mark.spans[frame])]
        artist.set_path(_outline(shown)) if mark.style == "fill" else artist.set_data(shown.T)

    show(-1)
    return artist, show


def _draw(panel: Axes, chart: Chart) -> list[tuple[Any, Callable[[int], None]]]:
    x, y, (x_ends, y_ends) = chart.x or Axis(), chart.y or Axis(), chart.ends()
    panel.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
    panel.set(xlim=x_ends, ylim=y_ends, aspect="equal" if chart.to_scale else "auto")
    panel.set_title(chart.title, loc="left", fontsize=10, weight="bold", color=LIGHT["ink"], parse_math=False)
    panel.set_xlabel(x.label, color=LIGHT["grey"], fontsize=9, parse_math=False)
    panel.set_ylabel(y.label, color=LIGHT["grey"], fontsize=9, parse_math=False)
    if y.log:
        low, high = y.scaled(y_ends)
        ticks = ticks_between(y, low, high, LOG_TICKS)
        panel.set_yticks([10**place for place, _ in ticks], [text for _, text in ticks])
        panel.minorticks_off()
    if x.whole:
        panel.locator_params("x", integer=True)
    if y.names:
        panel.set_yticks(range(len(y.names)), y.names, parse_math=False)
    panel.tick_params(which="both", length=0, labelsize=8, colors=LIGHT["grey"])
    panel.spines[:].set_visible(False)
    panel.grid(color=LIGHT["faint"])
    panel.set_axisbelow(True)
    if not chart.has_axes:
        panel.set_axis_off()
    marks = [mark for mark in chart.marks if not mark.is_overlay]
    parts = [_add(panel, mark, y, order) for order, mark in enumerate(marks)]
    for text in chart.texts:
        style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8, "family": "monospace"}
        panel.text(text.x, text.y, text.text, color=LIGHT[text.colour], parse_math=False, **style)
    if chart.has_axes and any(mark.label for mark in marks):
        panel.legend(fontsize=8, edgecolor="none")
    if chart.readouts:
        readout = panel.set_title(chart.readouts[-1], loc="right", fontsize=9, parse_math=False)
        parts.append((readout, lambda frame: readout.set_text(chart.readouts[frame])))
    return parts


def _figure(rows: Sequence[Sequence[Chart]], dpi: int) -> tuple[Figure, list[tuple[Any, Any]]]:
    heights = [max(chart.size[1] for chart in row) + HEADING_PIXELS for row in rows]
    width = max(sum(chart.size[0] for chart in row) for row in rows)
    figure = Figure((width / 100, sum(heights) / 100), dpi, layout="constrained")
    grid = figure.add_gridspec(len(rows), max(map(len, rows)), height_ratios=heights)
    cells = [(grid[down, across], chart) for down, row in enumerate(rows) for across, chart in enumerate(row)]
    return figure, [part for cell, chart in cells for part in _draw(figure.add_subplot(cell), chart)]


def save_png(rows: Sequence[Sequence[Chart]], path: Path, overwrite: bool) -> None:
    data, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    notes.add_text("Software", SIGNATURE)
    _figure(rows, PNG_DPI)[0].savefig(data, format="png", pil_kwargs={"pnginfo": notes})
    write_own(path, data.getvalue(), overwrite)


def save_gif(rows: Sequence[Sequence[Chart]], frames: int, path: Path, overwrite: bool) -> None:
    figure, parts = _figure(rows, GIF_DPI)
    canvas: Any = FigureCanvasAgg(figure)
    for artist, _ in parts:
        artist.set_animated(True)
    canvas.draw()
    # Axes and their text take most of the time, so they are drawn once.
    background, images = canvas.copy_from_bbox(figure.bbox), []
    for frame in [*range(0, frames - 1, math.ceil(frames / GIF_FRAMES)), frames - 1]:
        canvas.restore_region(background)
        for artist, show in parts:
            show(frame)
            figure.draw_artist(artist)
        for legend in filter(None, (panel.get_legend() for panel in figure.axes)):
            figure.draw_artist(legend)
        images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    # With one palette, a frame holds only the pixels that changed.
    samples = np.vstack([np.asarray(images[at]) for at in (0, len(images) // 2, -1)])
    palette = Image.fromarray(samples).quantize(GIF_COLOURS, Image.Quantize.MAXCOVERAGE)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    data, durations = io.BytesIO(), [FRAME_MS] * len(rest) + [PAUSE_MS]
    options = {"duration": durations if rest else PAUSE_MS, "loop": 0, "comment": SIGNATURE}
    first.save(data, "GIF", save_all=True, append_images=rest, **options)
    write_own(path, data.getvalue(), overwrite)
