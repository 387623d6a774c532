"""Text for a terminal whose encoding lacks our typography, as CP949 and CP1252 do."""

from __future__ import annotations

import re
import sys
import unicodedata

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_PLAINER = dict(zip("−–—─×†‡’‘“”⋮", "----x+#''\"\":", strict=True))
_PLAINER |= {
    "∞": "inf",
    "≤": "<=",
    "≥": ">=",
    "≦": "<=",
    "≧": ">=",
    "≠": "!=",
    "≈": "~",
    "±": "+/-",
    "→": "->",
}


def for_stdout(text: str) -> str:
    """What stdout cannot encode is spelt more plainly, so that a minus sign never prints as "?"."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"

    def spelt(found: re.Match[str]) -> str:
        try:
            found[0].encode(encoding)
        except UnicodeEncodeError:
            return _plainer(found[0])
        return found[0]

    return re.sub(rf"[{_RAISED}]+|[^\x00-\x7f]", spelt, text)


def _plainer(text: str) -> str:
    """The ASCII spelling of one character, or of a whole exponent."""
    if text[0] in _RAISED:
        return "^" + unicodedata.normalize("NFKC", text).replace("−", "-")
    if text in _PLAINER:
        return _PLAINER[text]
    if (name := unicodedata.name(text, "")).startswith("GREEK"):
        return name.split(" WITH ")[0].split()[-1].lower()
    bare = "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))
    return bare if bare.isascii() else "?"
