"""Asks about rows that are probably not what the options say: copies of each other, or cells of a table.

Each of these mistakes leaves the odds ratios plausible and makes their intervals far too narrow or too wide.
The user can overrule a question by naming its column in `confirmed=`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cells import Chunk, Numbers
from logit_report.data.readers.table import InputTable
from logit_report.options import MOST_COPIES, Options
from logit_report.support.names import fold_name
from logit_report.support.questions import Answer, Question

# SPSS writes Imputation_, SAS _Imputation_, mice .imp, and Stata _mi_m or _mj. Surveys that publish imputed
# copies call the column _MULT_ or implicate.
_COPY_NAME = re.compile(r"(x ?)?\.?(imp|imputation|imp(utation)? ?num(ber)?|mi m|mj|mult|implicate?)")
_COUNT_NAME = re.compile(r"n|(.*\b)?(counts?|freq(uency)?)|.*(빈도|도수|인원|명수|건수)수?")
_WEIGHT_NAME = re.compile(r"w|wt.*|.*(wt|wgt|weight|pond).*|.*가중치.*")
_MOST_CELLS = 100_000  # A longer table is not searched for cells.
_FEWEST_SAMPLED = 50  # No survey has fewer rows.
_SMALLEST_WEIGHT = 10  # If every count is at least this large, the column looks like sampling weights.


def ask_about_table(table: InputTable, options: Options, used: Collection[str] = ()) -> None:
    """Ask about columns that the call does not name, but that change what a row stands for."""
    # SPSS has one kind of weight for counts and for sampling weights, whose standard errors differ.
    if (name := table.saved_weight) and not (options.counts or options.weights or options.unweighted):
        answers: dict[str, Any] = {role: Answer(role, name) for role in ("counts", "weights")}
        table.ask(Question("saved_weight", name, **answers, unweighted=Answer("unweighted", True)))
    if not options.imputed:
        _ask_about_copies(table, options, used)


def _ask_about_copies(table: InputTable, options: Options, used: Collection[str]) -> None:
    """Ask about a column that numbers stacked imputations, unless it is `used` or a subset takes one copy."""
    known = set(map(fold_name, (*used, *options.confirmed)))
    conditions = fold_name(" ".join(criterion.condition for criterion in options.criteria))
    for place, name in enumerate(table.header):
        folded = fold_name(name)
        if not _COPY_NAME.fullmatch(folded) or folded in known:
            continue
        if re.search(rf"{re.escape(folded)}[` ]*==", conditions):
            continue
        sizes = list((table.chunks({name: place}, ()).sum(_rows_by_value) or {}).values())
        # Stata's compact form repeats only the incomplete rows, so the original may have more than a copy.
        size, copies = max(Counter(sizes).items(), key=lambda found: found[1], default=(0, 0))
        fewest = 3 if folded == "imp" else 2  # That name may well stand for a yes or no.
        if len(sizes) - 1 <= copies <= MOST_COPIES + 1 and copies >= fewest and size > 1:
            answers = {"answer": Answer("imputed", name), "insist": Answer("confirmed", [name])}
            table.ask(Question("stacked_copies", name, None, count=copies, size=size, **answers))


def ask_about_weights(
    table: InputTable, options: Options, rows: Source[Rows], pilot: Rows, count: int
) -> None:
    """Ask about counts that were given as weights, and the reverse. `pilot` has some of the `count` rows."""
    name = options.weights or options.counts
    if not name or (options.weights and options.counts) or options.trials or options.imputed:
        return
    folded = fold_name(name)
    if folded in map(fold_name, options.confirmed) or pilot.weights.max() <= 1 or (pilot.weights % 1).any():
        return
    is_named_count, insist = _COUNT_NAME.fullmatch(folded), Answer("confirmed", [name])
    if options.weights:
        has_design = options.strata or options.fpc or options.cluster or options.replicates or options.cov
        if not has_design and (is_named_count or _are_cells(rows, count)):
            answer = Answer("counts", name)
            table.ask(Question("counts_as_weights", name, count=count, answer=answer, insist=insist))
    elif count >= _FEWEST_SAMPLED and not is_named_count:
        is_like_weight = _WEIGHT_NAME.fullmatch(folded) and pilot.weights.mean() >= _SMALLEST_WEIGHT
        if (is_like_weight or pilot.weights.min() >= _SMALLEST_WEIGHT) and not _are_cells(rows, count):
            total, answer = round(rows.sum(lambda some: some.weights.sum())), Answer("weights", name)
            table.ask(
                Question("weights_as_counts", name, count=count, total=total, answer=answer, insist=insist)
            )


def _rows_by_value(chunk: Chunk) -> dict[object, int]:
    (cells,) = chunk.cells.values()
    if isinstance(cells, Numbers):
        values, counts = (part.tolist() for part in np.unique(cells.values, return_counts=True))
    else:
        values, counts = cells.spellings.to_pylist(), cells.counts.tolist()
    return {value: count for value, count in zip(values, counts, strict=True) if count}


def _are_cells(source: Source[Rows], count: int) -> bool:
    """Whether the rows are the cells of a table of predictors by outcome.

    Such a table has one row for each outcome wherever the predictors are alike. Among people, the outcomes
    would be split no more evenly than by tossing a coin, which Pearson's χ² measures.
    """
    if count > _MOST_CELLS:
        return False
    rows = Rows.joined(source.sum(lambda some: [some]))
    if (rows.weights % 1).any():
        return False
    predictors = pd.DataFrame(dict(rows.columns) or {"": np.zeros(len(rows))})
    patterns = pd.factorize(pd.util.hash_pandas_object(predictors, index=False))[0]
    outcomes, distinct = pd.factorize(rows.y)
    cells = np.zeros((patterns.max() + 1, len(distinct)))
    np.add.at(cells, (patterns, outcomes), 1)
    cells = cells[cells.sum(axis=1) > 1]
    if len(distinct) < 2 or (len(cells) < 10 and cells.sum() < len(rows) / 4):
        return False
    even = cells.mean(axis=1, keepdims=True)
    chi_square, df = np.sum((cells - even) ** 2 / even), len(cells) * (len(distinct) - 1)
    # Many people in a few patterns can come near an even split by chance, but hardly ever hit it.
    return bool(chi_square <= (df / 3 if even.mean() <= 4 or df >= 20 else 0))
