"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

from logit_report.data.numerals import MARKERS
from logit_report.data.readers.outline import Outline, outlines
from logit_report.data.readers.sheet import HEADER_SEARCH_ROWS, Grid, find_header, line_of
from logit_report.errors import optional_module
from logit_report.options import Options
from logit_report.support.names import find_level
from logit_report.support.notes import Note
from logit_report.support.questions import Answer, Question, refusal


class _Candidate(NamedTuple):
    score: tuple[int, int]
    sheet: str
    rows: list[list[Any]]
    header_row: int
    hidden_rows: Sequence[range]


def open_workbook(path: Path, names: Sequence[str], options: Options) -> Grid:
    """Reads the sheet named, or else the first that has the columns. Without names, the widest is read."""
    library = optional_module("python_calamine", "office", "Reading Excel files")
    outline_of = outlines(path)
    with library.CalamineWorkbook.from_path(path) as workbook:
        # Charts have sheets of their own, which hold no cells.
        described = [s for s in workbook.sheets_metadata if s.typ == library.SheetTypeEnum.WorkSheet]
        sheets = [s.name for s in described]
        hidden = {s.name for s in described if s.visible != library.SheetVisibleEnum.Visible}
        wanted = (
            sheets if options.sheet is None else [_chosen_sheet(options.sheet, workbook.sheet_names, sheets)]
        )
        candidates: list[_Candidate] = []
        for sheet in sorted(wanted, key=hidden.__contains__):
            if candidates and sheet in hidden and not names:
                break
            outline = outline_of(sheet)
            rows, merges = _load(library, workbook, sheet, path)
            score, header_row = _settle_header(rows, merges, names)
            candidates.append(_Candidate(score, sheet, rows, header_row, outline.hidden_rows))
            if names and score[0] == len(names):
                break
    if not candidates:
        raise refusal("only_charts", file=path.name)
    best = max(candidates, key=lambda candidate: candidate.score)
    table = _as_table(path, best, options)
    if len(sheets) > 1:
        table.notes = [Note("sheet", sheet=best.sheet), *table.notes]
    if len(wanted) > 1:
        others = [other for other in sheets if other != best.sheet]
        table.afterword = Question("other_sheets", sheet=best.sheet, others=others, answer=Answer("sheet"))
    return table


def _load(library: Any, workbook: Any, sheet: str, path: Path) -> tuple[list[list[Any]], Sequence[Any]]:
    """A sheet's rows from A1, and its merged ranges."""
    has_merges = path.suffix.lower() != ".ods"
    content = workbook.get_sheet_by_name(sheet, load_merged_cells=has_merges)
    if path.suffix.lower() == ".xls" and content.end:  # This format's sheets are small enough to load.
        filled = sum(len(row) - row.count("") for row in content.iter_rows())
        Outline(content.end[0] + 1, content.end[1] + 1, filled).limit_span(sheet)
    rows = content.to_python(skip_empty_area=False, preserve_errors=True)
    for row in rows:
        if library.CellError in map(type, row):
            row[:] = [cell.value if isinstance(cell, library.CellError) else cell for cell in row]
    return rows, content.merged_cell_ranges if has_merges else []


def _settle_header(
    rows: list[list[Any]], merges: Sequence[Any], names: Sequence[str]
) -> tuple[tuple[int, int], int]:
    """Find the header as `find_header` does, and fill the merged cells from there down."""
    top = [list(row) for row in rows[:HEADER_SEARCH_ROWS]]
    _fill_merged(top, -1, merges)  # A name may span both rows of a header.
    score, header_row = find_header(top, names)
    rows[header_row : header_row + 1] = top[header_row : header_row + 1]
    _fill_merged(rows, header_row, merges)
    return score, header_row


def _as_table(path: Path, candidate: _Candidate, options: Options) -> Grid:
    (_, filled), sheet, rows, header_row, hidden_rows = candidate
    if not filled:
        raise refusal("empty_sheet", sheet=sheet, file=path.name, answer=Answer("sheet"))
    below = {place: row for place, row in enumerate(rows) if place >= header_row and row.count("") < len(row)}
    margin = next(at for at in count() if any(row[at] != "" for row in below.values()))
    if margin:
        for row in rows:
            del row[:margin]
    table = Grid(path, rows, header_row, sheet, options.decimal)
    table.notes = _surplus_notes(sheet, below.pop(header_row), below)
    if hidden := [place for span in hidden_rows for place in span[: len(rows)] if place in below]:
        table.notes = [*table.notes, Note("hidden_rows", count=len(hidden), row=hidden[0] + 1)]
    return table


def _surplus_notes(sheet: str, header: list[Any], rows: Mapping[int, list[Any]]) -> list[Note]:
    """A cell just past the last heading may be a remark, or may show that its row has moved to the right."""
    width = max(place for place, name in enumerate(header, 1) if str(name).strip())
    long = {place: row for place, row in rows.items() if len(row) > width and str(row[width]).strip()}
    if not 0 < len(long) < len(rows) / 2:  # If most rows have one, it is an unnamed column.
        return []
    columns = zip(*(row[:width] for row in islice(rows.values(), HEADER_SEARCH_ROWS)), strict=True)
    kinds = [Counter(isinstance(cell, str) for cell in column if cell not in MARKERS) for column in columns]

    def fits(cells: list[Any]) -> bool:
        """Whether the numbers stand in columns of numbers, and the words in columns of words."""
        return all(
            cell in MARKERS or 2 * kind[isinstance(cell, str)] >= kind.total()
            for cell, kind in zip(cells, kinds, strict=False)
        )

    for place, row in long.items():
        if not fits(row) and any(fits(row[:at] + row[at + 1 :]) for at in range(width)):
            raise refusal("shifted_row", line=line_of(place + 1, sheet), cell=row[width])
    return [Note("surplus_cells", count=len(long), row=min(long) + 1)]


def _fill_merged(rows: list[list[Any]], header_row: int, ranges: Sequence[Any]) -> None:
    """A cell merged down a column shows its value in every row, though only the first stores it."""
    for (top, left), (bottom, right) in ranges:
        if header_row < top < len(rows) and left == right < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _chosen_sheet(wanted: str | int, tabs: Sequence[str], sheets: Sequence[str]) -> str:
    """The sheet that `wanted` names. A number counts all the tabs from 0, including those of charts."""
    place = find_level(wanted, tabs)
    if place is None and str(wanted).isdigit() and int(wanted) < len(tabs):
        place = int(wanted)
    if place is None or tabs[place] not in sheets:
        raise refusal("no_sheet", sheet=wanted, sheets=sheets)
    return tabs[place]
