"""A blank Word file in the document's language: its paper, fonts and styles."""

from __future__ import annotations

from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor

from logit_report.report.document.elements import Document
from logit_report.report.wording.catalogue import Words

_MARGIN = Inches(0.8)
_STYLES = {  # Each has a size, and a space before and after it, in points.
    "Normal": (10, 0, 5),
    "Body Text": (10, 0, 5),
    "Title": (18, 0, 4),
    "Heading 1": (13, 12, 4),
    "Heading 2": (10.5, 6, 2),
    "List Bullet": (10, 0, 2),
    "Caption": (9.5, 8, 3),
    "Figure": (10, 6, 0),
    "Figure Caption": (9, 4, 8),
    "Table Text": (9, 1.2, 1.2),
    "Table Note": (8, 2, 0),
    "Aside": (9, 0, 5),
    "Code": (8.5, 0, 5),
    "Footer": (8.5, 0, 0),
}


def blank(document: Document, words: Words) -> Any:
    title = document.title
    file: Any = docx.Document()
    language, locale = words("language"), words("page.locale")
    if not locale.startswith(language):  # A user's catalogue may have left out its locale.
        locale = language
    about = file.core_properties
    about.title, about.language, about.author, about.comments = title[:255], locale, "", ""
    page = file.sections[0]
    is_letter = words("page.paper").casefold() == "letter"
    page.page_width, page.page_height = (Inches(8.5), Inches(11)) if is_letter else (Mm(210), Mm(297))
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    page.footer_distance = _MARGIN // 2
    _set_styles(file.styles)
    if document.is_manuscript:  # Journals ask for wide spacing.
        body = file.styles["Body Text"]
        body.font.size, body.paragraph_format.line_spacing = Pt(11), 1.75
        for name in ("Caption", "Figure"):
            file.styles[name].paragraph_format.space_before = Pt(16)
    for tag in (*file.styles.element.iter(qn("w:lang")), *file.settings.element.iter(qn("w:themeFontLang"))):
        # `val` is the language of Latin letters and digits. Were it Korean, a line could end within a number.
        tag.set(qn("w:val"), "en-US" if language == "ko" else locale)
        tag.set(qn("w:eastAsia"), "ko-KR")
    for setting in file.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")  # Word would otherwise open the file as an old one.
    if title:
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        number = element("fldSimple", instr="PAGE")
        number.append(footer.add_run("1")._r)
        footer._p.append(number)
    return file


def add_paragraph(file: Any, text: str, style: str) -> Any:
    """The style is set by its id, since python-docx is slow to look one up by its name."""
    paragraph = file.add_paragraph(text)
    paragraph._p.style = style.replace(" ", "")
    return paragraph


def element(name: str, **attributes: object) -> Any:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})


def _set_styles(styles: Any) -> None:
    # A font named by the theme would win over ours, so only the document's default names one.
    default, *others = styles.element.iter(qn("w:rFonts"))
    for fonts in others:
        fonts.getparent().remove(fonts)
    default.getparent().replace(default, _fonts("Arial"))
    for name, (size, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style, look = styles[name], styles[name].paragraph_format
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        style.element.rPr.insert(0, _fonts("Consolas" if name == "Code" else "Arial"))
        look.space_before, look.space_after = Pt(before), Pt(after)
        look.line_spacing = 1.1 if name in ("Normal", "Body Text", "List Bullet") else 1
    for setting in ("autoSpaceDE", "autoSpaceDN"):  # Word would put a gap before a number's Korean unit.
        styles["Normal"].element.pPr.spacing.addprevious(element(setting, val=0))
    styles["Title"].font.bold = True
    for border in styles["Title"].element.xpath(".//w:pBdr"):
        border.getparent().remove(border)
    # An exact height, since a Korean font's own would make every line half as tall again.
    styles["Table Note"].paragraph_format.line_spacing = Pt(10)
    for name in ("Caption", "Figure"):
        styles[name].paragraph_format.keep_with_next = True
    for name in ("Figure Caption", "Table Note", "Code"):
        styles[name].paragraph_format.keep_together = True


def _fonts(latin: str) -> Any:
    return element("rFonts", ascii=latin, hAnsi=latin, cs=latin, eastAsia="Malgun Gothic")
