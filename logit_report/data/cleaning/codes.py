"""Asks about numbers such as 99 or −9, which usually stand for "no answer" and would pass for amounts.

A column's *census* counts the cells of each digit and each usual code, and gives the range of its other
values. A code is *suspect* if it stands far from that range, or breaks the run of a rating scale.

The thresholds were set on the data sets of R's packages; `python -m benchmarks.questions` measures them.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from logit_report.blocks.reducers import Extent, add
from logit_report.data.cells import Chunk
from logit_report.data.cleaning.columns import Columns
from logit_report.data.cleaning.contents import Declaration
from logit_report.data.cleaning.recoding import numbers_among
from logit_report.data.cleaning.variables import Reader
from logit_report.data.readers.table import Code, InputTable
from logit_report.support.answers import NO_ANSWER
from logit_report.support.linalg import Array
from logit_report.support.names import plain_number, single_precision
from logit_report.support.questions import Question, if_missing

_LARGE = {
    *(77, 88, 97, 98, 99, 99.9, 99.99, 999.9, 999.99, 9999.9),
    *(10**digits - short for digits in range(3, 10) for short in (1, 2, 3, 4)),
    *(int(digit * digits) for digit in "678" for digits in range(3, 8)),
}
_NEGATIVE = {-7, -8, -9, -9.9, -9.99, -66, *(-code for code in _LARGE)}
_ENDS = {7, 8, 9, -1, *_LARGE, *_NEGATIVE}  # A column with a code has one of these as an extreme.
# A code such as 99.9 is also counted in the form that it has after being stored in 32 bits.
_COUNTED = np.unique([*range(-9, 10), *_ENDS, *(single_precision(code) for code in _ENDS if code % 1)])
_REAL = re.compile(r"(?i)other|none|기타|\d")  # A label like these makes a code such as 99 a real answer.
_SAMPLE_ROWS = 2000
_ENOUGH_CELLS = 4  # More cells with one code make it no more suspect.

Census = tuple[dict[float, float], Extent]


def ask_about_codes(table: InputTable, columns: Columns, declarations: Mapping[str, Declaration]) -> None:
    """A code in a Stata or SPSS file is judged by its label, and any other number by its size."""
    others = dict(declarations)
    for name, codes in table.codes.items():
        declaration, is_number = declarations[name], columns.readers[name].variable.levels is None
        is_declared = declaration.is_answered or declaration.categorical or declaration.fitted_as_text
        if not is_declared and (question := _about_coded_column(name, codes, declaration, is_number)):
            table.ask(question)
            del others[name]
    _ask_about_amounts(table, columns, others)


def _about_coded_column(
    name: str, codes: Mapping[Any, Code], declaration: Declaration, is_number: bool
) -> Question | None:
    """Asks about the codes whose label means no answer, and among categories about those that stand apart.

    Among categories, "unknown" may be an answer like any other, unless its code is one such as 9 or 99.
    """
    codes = {
        float(code): found
        for code, found in codes.items()
        if numbers_among([code]) and not declaration.mentions(code, found.label)
    }
    values = np.repeat(list(codes), [min(found.cells, _ENOUGH_CELLS) for found in codes.values()])
    apart = [code for code in suspects(census(values)) if code in codes]
    unlabelled = [code for code in apart if not codes[code].label]
    labelled = {
        code: label
        for code, (label, _) in codes.items()
        if label and NO_ANSWER.search(label) and (is_number or code in _ENDS)
    }
    labelled |= {code: label for code in apart if (label := codes[code].label) and not _REAL.search(label)}
    if labelled:
        meanings = [f"{plain_number(code)} = {label}" for code, label in sorted(labelled.items())]
        answers = if_missing(name, map(plain_number, sorted([*labelled, *unlabelled])))
        return Question("labelled_code", name, meanings=meanings, **answers)
    if unlabelled and not is_number:
        others = Extent.of(np.array([code for code in codes if code not in unlabelled]))
        return _question(name, {code: codes[code].cells for code in unlabelled}, others, None)
    return None


def _question(name: str, cells: Mapping[float, float], others: Extent, position: int | None) -> Question:
    codes, count = list(map(plain_number, cells)), round(sum(cells.values()))
    fields = {"low": f"{others.low:g}", "high": f"{others.high:g}", **if_missing(name, codes)}
    return Question("code", name, position, codes=codes, count=count, **fields)


def _ask_about_amounts(table: InputTable, columns: Columns, declarations: Mapping[str, Declaration]) -> None:
    """Most columns are cleared by their smallest and largest values, and most others by a sample."""
    chunks, rows = columns.chunks, columns.rows
    readers = {
        name: reader
        for name, reader in columns.readers.items()
        if name in declarations and declarations[name].may_hold_codes and reader.variable.kind == "number"
    }
    doubtful = {name: reader for name, reader in readers.items() if reader.extent is None or _ends(reader)}
    if doubtful and rows > 2 * _SAMPLE_ROWS:
        samples = chunks.sum(partial(_censuses, doubtful, rows // _SAMPLE_ROWS))
        doubtful = {name: reader for name, reader in doubtful.items() if not _clears(samples[name], reader)}
    if not doubtful:
        return
    for name, (counts, others) in chunks.sum(partial(_censuses, doubtful, 1)).items():
        codes = suspects((counts, others))
        if not all(map(declarations[name].mentions, codes)):
            rest = sum((Extent(value, value) for value in counts if value not in codes), others)
            position = min(columns.rows_with(name, codes))
            table.ask(_question(name, {code: counts[code] for code in codes}, rest, position))


def suspects(found: Census) -> list[float]:
    """The values that look like codes, in ascending order."""
    counts, others = found
    large = {value: count for value, count in counts.items() if value in _LARGE}
    negative = {-value: count for value, count in counts.items() if value in _NEGATIVE}
    rest = _rest(found)
    if not rest.low < rest.high:
        return []
    above = _far_above(large, rest)
    if len(above) == len(large):
        above += _beyond_a_scale([value for value in counts if value not in large], others)
    far_below = [-code for code in _far_above(negative, Extent(-rest.high, -rest.low))]
    below = _wrong_sign(counts, others) or far_below
    return sorted([*below, *above])


def census(values: Array) -> Census:
    is_counted = _COUNTED.take(np.searchsorted(_COUNTED, values), mode="clip") == values
    codes, cells = np.unique(values[is_counted].astype(float).round(2), return_counts=True)
    counts = dict(zip(codes.tolist(), cells.tolist(), strict=True))
    return counts, Extent.of(values[~is_counted & np.isfinite(values)])


def _rest(found: Census) -> Extent:
    """The range of the values that are neither large nor negative codes."""
    counts, others = found
    return sum((Extent(value, value) for value in counts.keys() - _LARGE - _NEGATIVE), others)


def _far_above(counts: Mapping[float, float], rest: Extent) -> list[float]:
    """The codes that lie far above the other values.

    The gap below a code must be at least the others' range, divided by the number of its cells up to four.
    """
    codes, edge = sorted(code for code in counts if code > rest.high), rest.high
    for place, code in enumerate(codes):
        cells = sum(counts[later] for later in codes[place:])
        if (code - edge) * min(cells, _ENOUGH_CELLS) >= edge - rest.low and code - edge > 2:
            return codes[place:]
        edge = code
    return []


def _beyond_a_scale(digits: list[float], others: Extent) -> list[float]:
    """The codes 7, 8 and 9, if the other values are answers numbered from 0 or 1 to at most 5."""
    scale, codes = sorted(d for d in digits if 0 <= d < 7), [digit for digit in digits if digit >= 7]
    is_scale = len(scale) > 1 and scale[0] <= 1 and scale[-1] == scale[0] + len(scale) - 1 <= 5
    return codes if others == Extent() and is_scale and (9 in codes or scale == [1, 2]) else []


def _wrong_sign(counts: Mapping[float, float], others: Extent) -> list[float]:
    """The negative codes, if they are few and the column is otherwise never negative."""
    negative = [value for value in counts if value < 0]
    if others.low < 0 or not 0 < len(negative) <= 4:
        return []
    is_sign = others == Extent() and len(counts) == 2  # −1 and 1 are a common coding of no and yes.
    is_apart = negative == [-1] and counts[-1] > 1 and 0 not in counts and others.low > 1 and not is_sign
    return negative if is_apart or min(negative) <= -7 else []


def _ends(reader: Reader) -> list[float]:
    """The possible codes among a column's smallest and largest values, which may be 32-bit numbers."""
    ends = () if reader.extent is None else (reader.extent.low, reader.extent.high)
    return [round(end, 2) for end in ends if round(end, 2) in _ENDS]


def _clears(sample: Census, reader: Reader) -> bool:
    """Whether the sample's values come so near the column's ends that these cannot be codes."""
    rest = _rest(sample)
    with_ends = add(dict.fromkeys(_ends(reader), np.inf), sample[0]), sample[1]
    return reader.extent is not None and rest.low < rest.high and not suspects(with_ends)


def _censuses(readers: Mapping[str, Reader], step: int, chunk: Chunk) -> dict[str, Census]:
    """Each column's census of every `step`th row of the table, however the table was cut into chunks."""
    some = chunk[-int(chunk.position[0]) % step :: step] if len(chunk.position) else chunk
    return {name: census(reader.read(some.cells[name])) for name, reader in readers.items()}
