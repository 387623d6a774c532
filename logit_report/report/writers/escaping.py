"""Keeps users' text as text in Markdown, LaTeX and CSV."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

_MARKDOWN_SYNTAX = re.compile(
    r"""[\\`*\[\]|~$\#^@{]                        # the last three are Pandoc's and Quarto's
    | <(?=[^\s\d.=]) | &(?=\S)                    # a tag or an entity, but not <0.001
    | (?<![^\W_])_ | _(?![^\W_])                  # within a word, _ is safe
    | ^[+-](?=[ ]|$) | ^>(?![\d.]) | (?<=^\d)[.)](?=[ ])  # a list or a quotation
    """,
    re.VERBOSE,
)
_TEXT_COMMANDS = {"\\": "backslash", "^": "asciicircum", "`": "asciigrave", "|": "bar"}
_TEXT_COMMANDS |= {"<": "less", ">": "greater", "†": "dagger"}
_MATH = {"−": "-", "×": r"\times", "∞": r"\infty", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx"}
_MATH |= {"∇": r"\nabla", "ℓ": r"\ell", "⋮": r"\vdots", "→": r"\to", "~": r"\sim"}
_MATH |= {
    "≦": r"\le",
    "≧": r"\ge",
    "∼": r"\sim",
    "√": r"\surd",
    "′": "'",
    "∕": "/",
    "⁄": "/",
    "↔": r"\leftrightarrow",
}
_MATH |= {
    letter: "\\" + name.replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"
    for name in [(str.lower if letter.islower() else str.capitalize)(unicodedata.name(letter).split()[-1])]
}
# LaTeX's default font encoding lacks these, and a table must compile within any document.
_FROM_T1 = {"ð": "dh", "Ð": "DH", "þ": "th", "Þ": "TH", "đ": "dj", "Đ": "DJ", "ŋ": "ng", "Ŋ": "NG"}
_FROM_T1 |= {"«": "guillemetleft", "»": "guillemetright", "„": "quotedblbase", "‚": "quotesinglbase"}
_WITH_OGONEK = dict(zip("ąĄęĘįĮųŲ", "aAeEiIuU", strict=True))
_LATEX = {
    **{letter: rf"\UseTextSymbol{{T1}}{{\{name}}}" for letter, name in _FROM_T1.items()},
    **{letter: rf"\UseTextAccent{{T1}}{{\k}}{{{base}}}" for letter, base in _WITH_OGONEK.items()},
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\, these would be its options
    **{character: rf"\text{name}{{}}" for character, name in _TEXT_COMMANDS.items()},
    **{character: rf"\ensuremath{{{command}}}" for character, command in _MATH.items()},
    "–": "--",
    "—": "---",
    '"': "''",
}
_PDFLATEX_KNOWS = "\x00-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț‘’“”‡•…‰€™←↑↓"
_HANGUL = "가-힣ㄱ-ㆎ"  # The package kotex brings these to every engine.
_FOREIGN = f"[^{_PDFLATEX_KNOWS}{_HANGUL}]"
_LATEX_SYNTAX = re.compile(
    rf"(?P<superscript>[⁻⁰¹²³⁴-⁹]+)|(?P<subscript>[₀-₉ₖ]+)|-(?=-)|[{re.escape(''.join(_LATEX))}]|{_FOREIGN}"
)


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def escape_latex(text: str) -> str:
    return _LATEX_SYNTAX.sub(_latex_for, unicodedata.normalize("NFC", text))


def beyond_pdflatex(text: str) -> str:
    """The first few letters that only XeLaTeX or LuaLaTeX can set, such as Chinese or Cyrillic ones."""
    return "".join(dict.fromkeys(re.findall(_FOREIGN, escape_latex(text))))[:10]


def escape_spreadsheet(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
    )


def _latex_for(found: re.Match[str]) -> str:
    if found.lastgroup:
        return rf"\text{found.lastgroup}{{{escape_latex(unicodedata.normalize('NFKC', found[0]))}}}"
    return "-{}" if found[0] == "-" else _LATEX.get(found[0]) or _stand_in(found[0])


def _stand_in(character: str) -> str:
    """Ⅰ and ㎡ are spelt out, and a symbol that text fonts lack is named. Letters stay as they are."""
    tag, *codes = unicodedata.decomposition(character).split() or [""]
    if tag.startswith("<"):  # Unicode tags a character that is a variant of others.
        spelt = escape_latex("".join(chr(int(code, 16)) for code in codes))
        return f"({spelt})" if tag == "<circle>" else spelt
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":  # These are invisible, as within an emoji.
        return ""
    if category[0] in "SC":
        return escape_latex(f"[{unicodedata.name(character, f'U+{ord(character):X}').lower()}]")
    return character
