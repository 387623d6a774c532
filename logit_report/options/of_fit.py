"""The options of a fit, by subject. The command's help has one group for each class."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, Union

from logit_report.options import kinds
from logit_report.options.declaration import Option

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MOST_COPIES = 1000
Column = Union[str, "ArrayLike", None]  # It is a name, or for `fit_arrays` also the values.
Names = Sequence[str] | None


class ModelOptions(TypedDict, total=False):
    """The model."""

    event: Annotated[Any, Option("Of two outcomes, the one that is modelled.", kinds.Kind())]
    baseline: Annotated[Any, Option("The outcome in the denominator. By default the first.", kinds.Kind())]
    ordinal: Annotated[
        Sequence[Any] | bool | None,
        Option(
            "Proportional odds, with the outcomes in their own order or as listed.", kinds.LevelsOrSwitch()
        ),
    ]
    reference: Annotated[
        Mapping[str, Any] | None,
        Option("Each variable's reference level. By default its first.", kinds.PerVariable(kinds.Kind()), {}),
    ]
    levels: Annotated[
        Mapping[str, Sequence[Any]] | None,
        Option(
            "Each variable's levels in order. It makes a number a factor.",
            kinds.PerVariable(kinds.Levels()),
            {},
        ),
    ]
    labels: Annotated[
        Mapping[str, str] | None,
        Option("Names to display. The key race[white] names a level.", kinds.PerVariable(kinds.Label()), {}),
    ]
    units: Annotated[
        Mapping[str, float] | None,
        Option("The step that each measurement's odds ratio is for.", kinds.PerVariable(kinds.POSITIVE), {}),
    ]
    trials: Annotated[Column, Option("The trials, when the outcome is a number of events.", kinds.Column())]
    offset: Annotated[Column, Option("A column that is added to the log-odds.", kinds.Column())]
    method: Annotated[
        Literal["ml", "firth"],
        Option("Maximum likelihood (ml), or Firth's penalty (firth).", kinds.TEXT, "ml"),
    ]
    solver: Annotated[
        Literal["preconditioned", "plain"],
        Option("The plain solver follows the textbook's update rule.", default="preconditioned"),
    ]
    learning_rate: Annotated[
        float | None, Option("The plain solver's step. By default a safe one.", kinds.POSITIVE)
    ]
    max_steps: Annotated[int | None, Option("Give up after so many steps.", kinds.whole(1))]
    functions: Annotated[
        Mapping[str, Callable[..., Any]] | None,
        Option("Your own functions for the formula, by name.", kinds.PerVariable(kinds.FUNCTION), {}),
    ]


class StudyOptions(TypedDict, total=False):
    """The study."""

    study: Annotated[
        Literal["cohort", "trial", "cross-sectional", "case-control", "prediction"] | None,
        Option("The kind of study, which decides what a manuscript holds and whether risks are stated."),
    ]
    subset: Annotated[
        str | Sequence[str | Mapping[str, str]] | Mapping[str, str] | None,
        Option('The rows to analyse, as in "age >= 20". Several criteria apply in order.', kinds.Criteria()),
    ]
    exposure: Annotated[str | None, Option("The variable that the study is about.", kinds.TEXT)]
    adjust: Annotated[
        Sequence[Sequence[str]] | None,
        Option("The covariates of each model between the crude and the full one.", kinds.Blocks(), ()),
    ]
    subgroups: Annotated[Names, Option("Variables or conditions that split the rows.", kinds.Names(), ())]
    describe: Annotated[
        Names, Option("Columns outside the formula for Table 1 and the crude ratios.", kinds.Names(), ())
    ]
    matched: Annotated[
        Column, Option("The matched sets, or a panel's subjects, for conditional logit.", kinds.GroupColumn())
    ]


class SampleOptions(TypedDict, total=False):
    """How the rows were sampled."""

    counts: Annotated[Column, Option("How many observations each row stands for.", kinds.Column())]
    weights: Annotated[Column, Option("The column of sampling weights.", kinds.Column())]
    unweighted: Annotated[
        bool, Option("Count each row once, whatever weight a file was saved with.", kinds.Switch(), False)
    ]
    cluster: Annotated[
        Column, Option("The clusters or sampling units, in one column or several.", kinds.GroupColumns())
    ]
    strata: Annotated[Column, Option("A survey's strata, in one column or several.", kinds.GroupColumns())]
    fpc: Annotated[Column, Option("How many sampling units each stratum's population has.", kinds.Column())]
    replicates: Annotated[
        str | Names,
        Option("The columns of replicate weights, or a prefix of their names.", kinds.NamesOrPrefix()),
    ]
    replicate_scale: Annotated[
        float | Sequence[float] | None,
        Option("The factor of the replicates' squared deviations: one, or one for each.", kinds.Positives()),
    ]


class VarianceOptions(TypedDict, total=False):
    """Standard errors and missing values."""

    cov: Annotated[
        Literal["HC0", "HC1", "HC3", "CR1", "CR3", "linearised"] | None,
        Option("A sandwich covariance: HC for independent rows, CR for clusters, linearised for a survey."),
    ]
    impute: Annotated[
        int | None, Option("Impute missing predictors so many times, and pool.", kinds.whole(2, MOST_COPIES))
    ]
    auxiliary: Annotated[Names, Option("Columns that only help to impute.", kinds.Names(), ())]
    seed: Annotated[int, Option("The seed of the imputations.", kinds.whole(), 0)]
    imputed: Annotated[
        Column,
        Option("The column that numbers copies completed elsewhere; 0 is the original.", kinds.Column()),
    ]


class ReadingOptions(TypedDict, total=False):
    """Reading the file."""

    missing: Annotated[
        Mapping[str, Sequence[Any]] | Sequence[Any] | None,
        Option("The codes for no answer, in all columns or in each. An empty list says none.", kinds.Codes()),
    ]
    confirmed: Annotated[
        Names,
        Option("Columns that are what you say, though they look like something else.", kinds.Names(), ()),
    ]
    sheet: Annotated[
        str | int | None, Option("A workbook's sheet: a name, or a number from 0.", kinds.Kind())
    ]
    encoding: Annotated[str | None, Option("A file's encoding, if it is not recognised.", kinds.TEXT)]
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark, where a file leaves it open.")]
    memory: Annotated[
        str | int | None,
        Option(
            "Stream files that need more, such as 2GB. By default a quarter of the machine's.", kinds.SIZE
        ),
    ]


class NewRowsOptions(SampleOptions, ReadingOptions, total=False):
    """The options that describe new rows, on which a model is judged."""


class FitOptions(ModelOptions, StudyOptions, SampleOptions, VarianceOptions, ReadingOptions, total=False):
    """The options of a fit. `help(fit)` describes each."""


SUBJECTS = (ModelOptions, StudyOptions, SampleOptions, VarianceOptions, ReadingOptions)
