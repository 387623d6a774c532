"""What to write in place of a function that formulas lack, most of them R's, Stata's or pandas'."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Callable, Sequence

from logit_report.support.questions import Answer, Question

# {0} stands for the first argument as it was typed, and {all} for all of them.
_EQUIVALENTS = {
    **dict.fromkeys(("factor", "ordered", "astype", "Categorical", "category", "c"), "C({0})"),
    **dict.fromkeys(("ns", "s", "spline", "pspline"), "rcs({0}, 4)"),
    **dict.fromkeys(("qcut", "ntile", "xtile", "quantile", "quartile", "quartiles"), "quantiles({0}, 4)"),
    **dict.fromkeys(("rowMeans", "rowmean", "average", "avg"), "mean({all})"),
    **dict.fromkeys(("rowSums", "rowtotal", "total"), "sum({all})"),
    **dict.fromkeys(("ifelse", "if_else", "cond"), "where({all})"),
    **dict.fromkeys(("std", "zscore"), "scale({0})"),
    **dict.fromkeys(("notnull", "notna"), "notna({0})"),
    **dict.fromkeys(("isnull", "isna", "na", "missing"), "isna({0})"),
    "numeric": "I({0})",
    "isin": "I({0} in {1})",
    "between": "I({1} <= {0} <= {2})",
    "interaction": "C({0}) * C({1})",
    "ln": "log({0})",
    "pmin": "minimum({all})",
    "pmax": "maximum({all})",
}
_OPTIONS = {"strata": "matched", "cluster": "cluster", "offset": "offset", "weights": "weights"}
_PREFIXES = ("pd", "np", "stats", "splines", "rms")  # These stand before a dot, but are no columns.


def advice_for(
    call: ast.Call, known: Sequence[str], restore: Callable[[str], str], option: str | None
) -> Question:
    """`restore` puts the columns' names back into aliased text. `option` is None in a formula."""
    name = ast.unparse(call.func)
    owner, _, function = name.rpartition(".")
    arguments = [restore(ast.unparse(argument)) for argument in call.args]
    if owner and owner not in _PREFIXES:  # The call is of a method, as in age.between(20, 65).
        arguments.insert(0, owner)
    function = next((key for key in (*_EQUIVALENTS, *_OPTIONS) if key.lower() == function.lower()), function)
    if function in _OPTIONS and arguments and not option:
        column = arguments[0].removeprefix("Q('").removesuffix("')")
        if function == "offset" and not isinstance(call.args[0], ast.Name):
            return Question("calculated_offset", term=arguments[0], answer=Answer("offset"))
        return Question("function_as_option", answer=Answer(_OPTIONS[function], column))
    if function == "cbind" and arguments:
        return Question("events_and_trials", events=arguments[0], answer=Answer("trials"))
    if function == "relevel" and arguments:
        return Question("function_as_reference", term=arguments[0], answer=Answer("reference"))
    if function == "Surv":
        return Question("survival")
    if function in _EQUIVALENTS:
        filled = [*arguments, *("x", "a", "b")[len(arguments) :]]
        return Question(
            "write_instead", term=_EQUIVALENTS[function].format(*filled, all=", ".join(arguments))
        )
    return Question(
        "unknown_function", name=name, nearest=_nearest(function, known), answer=Answer("functions")
    )


def _nearest(function: str, known: Sequence[str]) -> Question | str:
    """Only a slip of the fingers counts, since short names resemble each other by chance."""
    typed = function.lower()
    swapped = [name for name in known if sorted(name.lower()) == sorted(typed)]
    found = swapped or difflib.get_close_matches(typed, known, n=1, cutoff=0.8)
    return Question("nearest", word=found[0]) if found else ""
