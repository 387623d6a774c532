"""The choices of presentation, which tables, pages and figures share."""

import os
from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from logit_report.options import kinds
from logit_report.options.declaration import Option

PathName = str | os.PathLike[str]


class Wording(TypedDict, total=False):
    """The choices that every output has."""

    lang: Annotated[str, Option("The language: en or ko.", kinds.TEXT, "en")]
    level: Annotated[float, Option("The confidence level.", kinds.SHARE, 0.95)]
    unit: Annotated[str | None, Option("What the observations are, such as births.", kinds.NOUN)]
    templates: Annotated[
        PathName | None, Option("A folder with your own wording and templates.", kinds.File("FOLDER"))
    ]


class EvaluationChoices(Wording, total=False):
    """The choices that an evaluation has."""

    style: Annotated[
        Literal["default", "jama", "nejm", "apa", "economics", "textbook"],
        Option("A journal's number formats. The last two lay out coefficients.", default="default"),
    ]
    threshold: Annotated[
        float | Literal["youden"] | None,
        Option(
            "The probability from which the event is predicted, or youden for the cut-off with the greatest "
            "sensitivity plus specificity.",
            kinds.NumberOrWord(),
        ),
    ]


class Choices(EvaluationChoices, total=False):
    """The choices of presentation. `help(Fit.report)` describes each."""

    interval: Annotated[
        Literal["wald", "profile"] | None, Option("By default wald, or profile with Firth's method.")
    ]
    columns: Annotated[
        Sequence[str] | None,
        Option("The main table's columns, from events, crude, adjusted, forest and p.", kinds.Items()),
    ]
    digits: Annotated[
        int | None, Option("The decimals of ratios. By default two, or more if need be.", kinds.whole(1, 8))
    ]
    by: Annotated[
        str | None,
        Option("The variable of Table 1's columns. By default the exposure or outcome.", kinds.TEXT),
    ]
    test: Annotated[
        Literal["smd", "p", "statistic", "none"],
        Option(
            "What compares those columns: standardised differences, P values, P with χ² or t, or nothing.",
            default="smd",
        ),
    ]
    bootstrap: Annotated[
        int | None,
        Option("Resamples that correct for optimism. By default, only small data gets any.", kinds.whole()),
    ]
    propensity: Annotated[
        Literal["ate", "att", "overlap", "match"] | None,
        Option("Adds the analysis by propensity score: weighting of one of three kinds, or matching."),
    ]
    check: Annotated[bool, Option("Cross-check all rows, however long that takes.", kinds.Switch(), False)]
    strict: Annotated[
        bool,
        Option("False passes over a choice that this output cannot honour.", kinds.Switch(), True),
    ]
