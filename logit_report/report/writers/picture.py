"""Paints a chart as a PNG picture for Word.

It hands the marks straight to matplotlib's renderer, since a `Figure` with its axes takes several times as
long to import, build and draw.
"""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from logit_report.report.writers.canvas import DASHES, Area, Line, Sheet, Text, rectangle
from logit_report.report.writers.typeface import DOTS_PER_INCH, font, own_settings

_BEFORE_ANCHOR = {"left": 0, "center": 0.5, "right": 1}  # This share of a text's length precedes its place.


def png(sheet: Sheet) -> io.BytesIO:
    width, height = (round(length * DOTS_PER_INCH) for length in (sheet.width, sheet.height))
    renderer: Any = RendererAgg(width, height, DOTS_PER_INCH)  # type: ignore[no-untyped-call]
    with own_settings({}):
        _paint(renderer, Area(*rectangle(0, 0, sheet.width + 1, sheet.height + 1), "white"))
        for panel in sheet.panels:
            frame = Bbox.from_bounds(panel.left, panel.top, panel.width, panel.height)
            for shape in panel.placed:
                _paint(renderer, shape, frame if panel.clips else None)
        of_axes = [mark for panel in sheet.panels for _, marks in panel.axes for mark in marks]
        for mark in (*of_axes, *sheet.marks):
            if not isinstance(mark, Text):
                _paint(renderer, mark)
            elif mark.text:
                _write(renderer, mark)
    buffer, picture = io.BytesIO(), Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB")
    picture.save(buffer, "png", dpi=(DOTS_PER_INCH,) * 2, compress_level=1)
    return buffer


def _paint(renderer: Any, mark: Line | Area, frame: Bbox | None = None) -> None:
    """The renderer counts a shape's pixels from the bottom, but a text's from the top."""
    to_pixels = Affine2D().scale(DOTS_PER_INCH, -DOTS_PER_INCH).translate(0, renderer.height)
    path, colour = Path(np.column_stack([mark.x, mark.y])), to_rgba(mark.colour, mark.opacity)
    pen = renderer.new_gc()
    pen.set_foreground(colour)
    pen.set_clip_rectangle(frame and Bbox(np.sort(to_pixels.transform(frame.get_points()), axis=0)))
    if isinstance(mark, Area):
        pen.set_linewidth(0)
        renderer.draw_path(pen, path, to_pixels, colour)
        return
    if mark.width:
        pen.set_linewidth(mark.width)
        pen.set_dashes(0, DASHES[mark.dashes])
        pen.set_capstyle("butt" if DASHES[mark.dashes] else "projecting")
        renderer.draw_path(pen, path, to_pixels)
    if mark.marker:
        marker = MarkerStyle(mark.marker)
        sized = marker.get_transform() + Affine2D().scale(mark.size * DOTS_PER_INCH / 72)
        pen.set_linewidth(mark.hollow)
        pen.set_dashes(0, None)
        renderer.draw_markers(
            pen, marker.get_path(), sized, path, to_pixels, (1, 1, 1) if mark.hollow else colour
        )


def _write(renderer: Any, text: Text) -> None:
    pen, face, back = renderer.new_gc(), font(text.size, text.bold), _BEFORE_ANCHOR[text.align]
    pen.set_foreground(text.colour)
    shift = back and back * renderer.get_text_width_height_descent(text.text, face, ismath=False)[0]
    x, y = text.x * DOTS_PER_INCH, text.y * DOTS_PER_INCH
    if text.vertical:
        renderer.draw_text(pen, x, y + shift, text.text, face, angle=90)
    else:
        renderer.draw_text(pen, x - shift, y, text.text, face, angle=0)
