"""The fonts and settings under which matplotlib paints, whatever the user's own may be."""

from __future__ import annotations

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager

_JOURNAL_FONTS = ("Arial", "Liberation Sans", "Helvetica")
_HANGUL_FONTS = (
    "Malgun Gothic",
    "Apple SD Gothic Neo",
    "Noto Sans CJK KR",
    "Noto Sans CJK JP",
    "NanumGothic",
)
_DEFAULTS: Any = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
DOTS_PER_INCH = 300
SETTINGS_LOCK = threading.RLock()  # matplotlib's settings are global.

# Some Korean fonts have no weight that is exactly bold, and matplotlib would say so even of English text.
logging.getLogger("matplotlib.font_manager").addFilter(
    lambda record: not ("weight" in record.msg and any(name in record.getMessage() for name in _HANGUL_FONTS))
)


@contextmanager
def own_settings(changes: dict[Any, Any]) -> Iterator[None]:
    """Paint with matplotlib's defaults and these changes, so that the same input gives the same picture."""
    fonts = [*_first_installed(_JOURNAL_FONTS), "DejaVu Sans", *_first_installed(_HANGUL_FONTS)]
    with (
        SETTINGS_LOCK,
        mpl.rc_context(_DEFAULTS | {"font.family": fonts} | changes),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def font(points: float, bold: bool = False) -> font_manager.FontProperties:
    """Sheets are laid out for Arial. Without it, matplotlib's own wider font is set smaller."""
    size = points if _first_installed(_JOURNAL_FONTS) else (0.8 if bold else 0.87) * points
    return font_manager.FontProperties(size=size, weight="bold" if bold else "normal")


@cache
def _first_installed(fonts: tuple[str, ...]) -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in fonts if name in installed][:1]
