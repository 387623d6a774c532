"""The options that only the command has. Each is a flag, and a key of the study file."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict

from logit_report.options import kinds
from logit_report.options.declaration import Option, declared
from logit_report.options.of_fit import SUBJECTS
from logit_report.options.of_presentation import Choices


class Files(kinds.File):
    def check(self, name: str, value: Any) -> Any:
        return [kinds.File().check(name, file) for file in (value if isinstance(value, list) else [value])]

    def read(self, text: str, earlier: Any) -> Any:
        return [*earlier, text] if isinstance(earlier, list) else [text]


class FilesOrSwitch(Files):
    is_value_optional = True


# A sensitivity analysis is another formula or, in a study file, a table of what differs from the main one.
_ANALYSIS = kinds.Single("FORMULA", "a formula or a table of options", lambda v: isinstance(v, str | Mapping))


class Outputs(TypedDict, total=False):
    """Output."""

    output: Annotated[
        list[str],
        Option(
            "The report as .html, .docx or .xlsx; the table as .tex, .md or .txt; coefficients as .csv; "
            "every number as .json.",
            Files(),
            (),
        ),
    ]
    title: Annotated[str, Option("The title of the page or table.", kinds.TEXT)]
    sections: Annotated[list[str], Option("Only these sections of the report or lesson.", kinds.Names())]
    table: Annotated[str, Option("Only this table, such as characteristics or effects.", kinds.TEXT)]
    figure: Annotated[str, Option("Only this figure, such as forest, as .png, .pdf or .svg.", kinds.TEXT)]


class Manuscript(TypedDict, total=False):
    """The manuscript."""

    manuscript: Annotated[
        list[str] | bool, Option("Write the paper for a journal here, or else to -o.", FilesOrSwitch())
    ]
    validation: Annotated[str, Option("New rows on which it validates the model.", kinds.File())]
    sensitivity: Annotated[
        dict[str, Any],
        Option("Other analyses of the exposure, by name.", kinds.PerVariable(_ANALYSIS, "NAME")),
    ]


class Lesson(TypedDict, total=False):
    """The lesson."""

    textbook: Annotated[
        bool, Option("Write a textbook's chapter, worked on this data.", kinds.Switch(), False)
    ]
    answers: Annotated[bool, Option("Whether it has the answers to its exercises.", kinds.Switch(), True)]
    standardise: Annotated[bool, Option("Whether it descends on standardised columns.", kinds.Switch(), True)]


class Sharing(TypedDict, total=False):
    """Saving and sharing a model."""

    save: Annotated[str, Option("Write the model, without its rows, as .json.", kinds.File())]
    rare_values: Annotated[
        bool, Option("Save it even if it holds a value that under five people share.", kinds.Switch(), False)
    ]
    boundary_rows: Annotated[
        bool, Option("Save it even if it rests on rows at a separating boundary.", kinds.Switch(), False)
    ]
    calculator: Annotated[str, Option("Write an offline page that gives probabilities.", kinds.File())]
    load: Annotated[str, Option("Use a saved model in place of DATA and FORMULA.", kinds.File())]
    predict: Annotated[str, Option("Give the probabilities of these rows, with intervals.", kinds.File())]
    evaluate: Annotated[str, Option("Judge the model on these rows. -o writes the report.", kinds.File())]
    independent: Annotated[
        bool, Option("Those rows lack the fit's weights, strata and clusters.", kinds.Switch(), False)
    ]
    unseen: Annotated[
        Literal["error", "missing"], Option("What a level that the fit never saw is. By default an error.")
    ]


# Only Python has functions, and the command itself decides when outputs share their choices.
_PYTHON_ONLY = ("functions", "strict")

# The first sentence of each class's docstring is the title of its group in --help.
GROUPS: dict[str, list[Option]] = {
    str(subject.__doc__).partition(".")[0].lower(): [
        option for option in declared(subject).values() if option.name not in _PYTHON_ONLY
    ]
    for subject in (Outputs, Manuscript, Choices, *SUBJECTS, Lesson, Sharing)
}
OUTPUT_FILES = ("output", "manuscript", "save", "calculator")
OTHER_OUTPUTS = ("table", "figure", "result", "textbook", "sections", "predict", "evaluate")
OPTIONS = {option.name: option for group in GROUPS.values() for option in group}
