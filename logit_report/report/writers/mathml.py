"""An equation in LaTeX as pieces of MathML, between which a narrow screen can break the line."""

from __future__ import annotations

import re

from latex2mathml.converter import convert

_LONG = 34  # An equation of more characters than this may not fit a phone.
_BREAK = re.compile(r"[({\[]|\\begin|[)}\]]|\\end| [=+\-] ")
# A minus after = or ( is a sign, which browsers would space like a subtraction.
_SIGN = re.compile(r"((?:&#x000(?:3D|28);</mo>|<mtd>)<mo)(>&#x02212;)")
_ENTITY = re.compile(r"&#x(?!0003[CE]|00026)(\w+);")  # It spares <, > and &, which must stay escaped.


def pieces(equation: str) -> list[str]:
    first, *others = (term for side in _split(equation, "=") for term in _split(side, "+-"))
    return [_converted(first), *(_converted("{}" + piece) for piece in others)]


def _split(latex: str, signs: str) -> list[str]:
    """Split an equation before each of these signs that stands outside all brackets."""
    if len(latex) <= _LONG:
        return [latex]
    cuts, depth = [0], 0
    for found in _BREAK.finditer(latex):
        if found[0] in ("(", "{", "[", r"\begin"):
            depth += 1
        elif not found[0].startswith(" "):
            depth -= 1
        elif not depth and found[0].strip() in signs and found.start() > cuts[-1] + 3:
            cuts.append(found.start())
    return [latex[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def _converted(latex: str) -> str:
    # The style sheet draws a matrix's brackets.
    mathml = convert(latex.replace("{pmatrix}", "{matrix}"), xmlns="", display="block")
    mathml = mathml.replace(' xmlns=""', "")
    mathml = mathml.replace(' accent="true"', "")  # Without a maths font, an accent touches its letter.
    mathml = _SIGN.sub(r'\1 form="prefix"\2', mathml)
    return _ENTITY.sub(lambda found: chr(int(found[1], 16)), mathml)
