"""A thesis chapter from several models. Usually each adds a block of predictors to the one before."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from logit_report.report.choices import require_honoured
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_table
from logit_report.report.document.elements import Document
from logit_report.report.manuscript import choices, factor_findings
from logit_report.report.manuscript.contents import for_journal
from logit_report.report.manuscript.parts import Parts, assemble, paragraphs
from logit_report.report.manuscript.separation import separation
from logit_report.report.paper import labels, methods, results
from logit_report.report.paper.phrases import Lead, is_clear
from logit_report.report.tables.beneath import calibration_test, model_test
from logit_report.report.tables.characteristics import characteristics_table
from logit_report.report.tables.comparison import Compared, comparison_table
from logit_report.report.wording import captions
from logit_report.report.wording.capitals import uncapitalised
from logit_report.report.wording.forms import covariate_forms
from logit_report.report.wording.names import printable
from logit_report.support.distributions import HypothesisTest


@dataclass(frozen=True)
class _Block:
    """One model. `before` is the model that it extends, if it has that one's outcome and all its terms."""

    context: Context
    name: str
    before: _Block | None
    test: HypothesisTest  # The test is against `before`, or else against the model without predictors.

    @property
    def added(self) -> list[str]:
        """Its variables and interactions that the model before lacks, in words."""
        known = _terms(self.before.context) if self.before else set()
        new = tuple(term.factors for term in self.context.model.terms if term.name not in known)
        return labels.covariates(self.context, new)

    @property
    def associated(self) -> list[str]:
        """The variables whose joint P is small."""
        context = self.context
        clear = (entry for entry in context.estimates.entries if is_clear(context, entry.test))
        return [context.names.in_sentence(entry.predictor.expression) for entry in clear]

    def say(self, key: str, **fields: object) -> str:
        return self.context.words(f"blocks.{key}", name=self.name, **fields)


def chapter(compared: Compared, title: str | None) -> Document:
    compared = replace(compared, contexts=list(map(for_journal, compared.contexts)))
    blocks = _blocks(compared)
    fullest = max(reversed(compared.contexts), key=lambda context: len(context.model.terms))
    require_honoured(fullest.requests, choices.of_several_models(fullest.style), "this manuscript")
    outcomes = _outcomes(compared)
    table = comparison_table(compared)
    if _is_hierarchy(blocks):
        table = replace(table, title=blocks[0].say("title", outcome=outcomes))
    parts = Parts(
        printable(title or fullest.words("manuscript.title.factors", outcome=outcomes)),
        paragraphs(methods.description(fullest), _methods(compared, blocks)),
        paragraphs(_sample(fullest, blocks), *_results(blocks)),
        [characteristics_table(fullest), table],
    )
    return assemble(fullest, parts)


def _blocks(compared: Compared) -> list[_Block]:
    blocks: list[_Block] = []
    for context, name, nested in zip(compared.contexts, compared.names, [None, *compared.tests], strict=True):
        if not compared.given_names:
            name = uncapitalised(name, context.words)
        if len(compared.outcomes) > 1:  # the table is headed by the outcomes, so the text names them too
            is_only = len(compared.outcomes) == len(compared.contexts) and not compared.given_names
            outcome = captions.outcome_phrase(context)
            name = context.words("blocks.only_of" if is_only else "blocks.one_of", name=name, outcome=outcome)
        if nested and _extends(context, blocks[-1].context):
            blocks.append(_Block(context, name, blocks[-1], nested.result))
        else:
            blocks.append(_Block(context, name, None, model_test(context)))
    return blocks


def _extends(context: Context, before: Context) -> bool:
    has_same_outcome = captions.outcome_phrase(context) == captions.outcome_phrase(before)
    return has_same_outcome and _terms(before) < _terms(context)


def _outcomes(compared: Compared) -> list[str]:
    return list(dict.fromkeys(map(labels.outcome, compared.contexts)))


def _is_hierarchy(blocks: Sequence[_Block]) -> bool:
    return all(block.before for block in blocks[1:])


def _differ_in_size(blocks: Sequence[_Block]) -> bool:
    return len({block.context.model.dataset.nobs for block in blocks}) > 1


def _terms(context: Context) -> set[str]:
    return {term.name for term in context.model.terms}


def _methods(compared: Compared, blocks: Sequence[_Block]) -> Iterator[str]:
    first, contexts = blocks[0], compared.contexts
    outcomes = _outcomes(compared)
    models = list(dict.fromkeys(map(methods.model_name, contexts)))
    yield first.say("hierarchy" if _is_hierarchy(blocks) else "models", model=models, outcome=outcomes)
    yield first.say("reported", level=first.context.numerals.confidence)
    yield from dict.fromkeys(sentence for one in contexts for sentence in methods.outcome_coding(one))
    are_alike = len({frozenset(_terms(one)) for one in contexts}) == 1
    for block in blocks[:1] if are_alike else blocks:
        terms = block.context.words.in_full(block.added) or block.say("nothing")
        yield block.say("each" if are_alike else "added" if block.before else "held", terms=terms)
    forms = (covariate_forms(one.names, one.model.design.factors) for one in contexts)
    yield from dict.fromkeys(sentence for some in forms for sentence in some)
    if _differ_in_size(blocks):
        yield first.say("own_rows")
    if any(block.before and not math.isnan(block.test.p_value) for block in blocks):
        yield first.say("tested")
    measures = {
        "nagelkerke": any(not math.isnan(context.statistics["nagelkerke_r2"]) for context in contexts),
        "hosmer_lemeshow": any(not math.isnan(calibration_test(one).p_value) for one in contexts),
    }
    if used := captions.applicable(first.context, "blocks", measures):
        yield first.say("judged", measures=used)


def _sample(fullest: Context, blocks: Sequence[_Block]) -> list[str]:
    """Where the models have different rows, Table 1 describes only those of the fullest."""
    if not _differ_in_size(blocks):
        counted = dict.fromkeys(sentence for block in blocks for sentence in results.sample(block.context))
        has_one_outcome = len({labels.outcome(block.context) for block in blocks}) == 1
        return [*counted, *results.characteristics_of(fullest, names_differences=has_one_outcome)]
    described = next(block for block in blocks if block.context is fullest)
    sizes = [block.say("size", count=block.context.model.dataset.nobs) for block in blocks]
    return [*sizes, described.say("described", table=cite_table("characteristics"))]


def _results(blocks: Sequence[_Block]) -> Iterator[list[str]]:
    """A paragraph for each model. Odds ratios are quoted only from those that no later model extends."""
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        sentences = [block.say("table", table=cite_table("comparison"))] if block is blocks[0] else []
        sentences += _fit(block)
        if following and following.before:
            yield [*sentences, *_associations(block)]
        else:
            ratios = factor_findings.adjusted(block.context, Lead(block.say("opening")))
            yield [*sentences, *_calibration(block), *separation(block.context), *ratios]


def _fit(block: _Block) -> Iterator[str]:
    context, test = block.context, block.test
    verdict = "untested" if math.isnan(test.p_value) else _verdict(context, test)
    yield block.say(
        f"{'block' if block.before else 'model'}.{verdict}",
        terms=block.added or [block.say("nothing")],
        test="" if verdict == "untested" else _quoted(context, test),
    )
    if context.model.terms and not math.isnan(r2 := context.statistics["nagelkerke_r2"]):
        yield block.say("r2", value=context.numerals.r2(r2))


def _associations(block: _Block) -> Iterator[str]:
    if variables := block.associated:
        yield block.say("associated", variables=variables, outcome=labels.outcome(block.context))
    if block.before and (variables := [v for v in block.before.associated if v not in block.associated]):
        yield block.say("lost", variables=variables)


def _calibration(block: _Block) -> Iterator[str]:
    test = calibration_test(block.context)
    if not math.isnan(test.p_value):
        yield block.say(f"calibration.{_verdict(block.context, test)}", test=_quoted(block.context, test))


def _verdict(context: Context, test: HypothesisTest) -> str:
    return "clear" if is_clear(context, test) else "unclear"


def _quoted(context: Context, test: HypothesisTest) -> str:
    statistic, df, _ = captions.test_cells(context, test)
    return context.words("blocks.test", statistic=statistic, df=df, p=context.numerals.p_phrase(test.p_value))
