"""Formulas as Word's own equations, which its editor can change.

LaTeX is turned into MathML by the library that the HTML uses, and MathML's elements into those of Office
Math (ECMA-376, part 1, section 22.1).
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any
from xml.etree import ElementTree

from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt
from latex2mathml.converter import convert

from logit_report.report.document.elements import Maths
from logit_report.report.writers.word_styles import element

_WIDEST = 70  # So many characters fit a line of the page.
# For each MathML element with a fixed number of children: Office Math's name for it, and for those.
_LAYOUTS = {
    "mfrac": ("f", "num", "den"),
    "msub": ("sSub", "e", "sub"),
    "msup": ("sSup", "e", "sup"),
    "msubsup": ("sSubSup", "e", "sub", "sup"),
}
_BRACKETS = {"(": ")", "[": "]", "|": "|"}


def add_formula(file: Any, formula: Maths) -> None:
    """One paragraph for each line. Lines with the reader's own numbers are shaded, as on the web page."""
    lines = [part for line in formula.lines for part in _within_the_page(line)]
    for place, line in enumerate(lines, 1):
        paragraph = file.add_paragraph()
        if (before := paragraph._p.getprevious()).tag == qn("w:p") and place == 1:
            before.get_or_add_pPr().keepNext_val = True  # A sentence stays with its formula.
        if formula.worked:
            paragraph._p.get_or_add_pPr().append(element("shd", val="clear", color="auto", fill="F3F5F7"))
        look = paragraph.paragraph_format
        look.keep_with_next, look.space_after = place < len(lines), Pt(3 if place < len(lines) else 8)
        equation = _node("oMath", _converted(line))
        paragraph._p.append(_node("oMathPara", [_settings("oMathPara", jc="left"), equation]))


def _parsed(latex: str) -> ElementTree.Element:
    return ElementTree.fromstring(convert(latex, xmlns=""))


def _within_the_page(line: str) -> list[ElementTree.Element]:
    """The line as MathML. Equations that stand abreast get a line each if together they are too wide."""
    whole = _parsed(line)
    is_wide = len("".join(whole.itertext())) > _WIDEST
    return list(map(_parsed, line.split(r", \qquad "))) if is_wide else [whole]


def _row(siblings: Iterable[ElementTree.Element]) -> list[Any]:
    """MathML writes brackets as signs in a row, but Office Math nests what stands between them."""
    open_groups: list[tuple[str, list[Any]]] = [("", [])]
    for node in siblings:
        opening, inside = open_groups[-1]
        is_script = node.tag in ("msub", "msup", "msubsup")  # In (a + b)², the closing bracket is the base.
        if opening and (node[0] if is_script else node).text == _BRACKETS[opening]:
            open_groups.pop()
            brackets = _settings("d", begChr=opening, endChr=_BRACKETS[opening])
            group = _node("d", [brackets, _node("e", inside)])
            if is_script:
                group = _laid_out(node, [[group], *map(_converted, node[1:])])
            open_groups[-1][1].append(group)
        elif node.text in _BRACKETS:
            open_groups.append((node.text, []))
        else:
            inside += _converted(node)
    ((_, converted),) = open_groups
    return converted


def _converted(node: ElementTree.Element) -> list[Any]:
    match node.tag:
        case "math" | "mrow" | "mtd":
            return _row(node)
        case "mi" | "mn" | "mo" | "mtext":
            return [_run(node.text or "", is_word=node.tag == "mtext" or node.text in ("ln", "′"))]
        case "mspace":
            return [_run("\u2003" if float(node.attrib["width"].removesuffix("em")) >= 1 else "\u2009", True)]
        case "mover":  # The only accent in the formulas is the hat.
            return [_node("acc", [_settings("acc", chr="\u0302"), _node("e", _converted(node[0]))])]
        case "msqrt":
            return [_node("rad", [_settings("rad", degHide="1"), _node("deg"), _node("e", _row(node))])]
        case "mtable":
            return [_node("m", (_node("mr", (_node("e", _row(cell)) for cell in row)) for row in node))]
    return [_laid_out(node, list(map(_converted, node)))]


def _laid_out(node: ElementTree.Element, children: list[list[Any]]) -> Any:
    name, *parts = _LAYOUTS[node.tag]
    return _node(name, map(_node, parts, children))


def _run(text: str, is_word: bool) -> Any:
    """Word sets letters in italics, as symbols, unless the run is marked as ordinary text."""
    content, font = _node("t"), element("rPr")
    content.text = text
    content.set(qn("xml:space"), "preserve")
    font.append(element("rFonts", ascii="Cambria Math", hAnsi="Cambria Math"))
    return _node("r", [*([_settings("r", nor="1")] if is_word else []), font, content])


def _node(name: str, children: Iterable[Any] = ()) -> Any:
    node = OxmlElement(f"m:{name}")
    node.extend(children)
    return node


def _settings(name: str, **values: str) -> Any:
    settings = (OxmlElement(f"m:{key}", {qn("m:val"): value}) for key, value in values.items())
    return _node(f"{name}Pr", settings)
