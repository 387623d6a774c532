"""Questions about the user's data or formula, kept as data until it is known how to word them.

The language is the user's. An option that answers is spelt as a keyword in Python, as a flag in the
command, and as a key in a study file.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from logit_report.errors import LogitReportError, closest


class Answer(NamedTuple):
    """An option that settles a question. Without a value, the sentence only names the option."""

    option: str
    value: Any = ...


Spell = Callable[[Answer], str]


def as_keyword(answer: Answer) -> str:
    return f"{answer.option}={'' if answer.value is ... else repr(answer.value)}"


class Question:
    """`key` names a sentence under [question] in the catalogues, and `column` and `fields` fill it in.

    A field may be an `Answer`, or another `Question` that serves as a clause. `position` counts the
    table's rows from 0, and the table turns it into a `place`, such as the line of a file.
    """

    def __init__(
        self, key: str, column: str | None = None, position: int | None = None, **fields: Any
    ) -> None:
        self.key, self.column, self.position, self.fields = key, column, position, fields
        self.place = None if position is None else Question("row", number=str(position + 1))

    @property
    def answers(self) -> list[Answer]:
        """The options that would settle the question, the likeliest first."""
        return [field for field in self.fields.values() if isinstance(field, Answer)]

    @property
    def suspects(self) -> list[Any]:
        """The values of the column that may stand for no answer."""
        named = (value for option, value in self.answers if option == "missing" and isinstance(value, dict))
        return [code for codes in named for code in codes[self.column]]

    def worded(self, lang: str = "en", spell: Spell = as_keyword) -> str:
        from logit_report.support.catalogue import Catalogue  # A fit without questions never needs it.

        def shown(field: Any) -> Any:
            if isinstance(field, Question):
                return field.worded(lang, spell)
            return spell(field) if isinstance(field, Answer) else field

        fields = {name: shown(field) for name, field in self.fields.items()}
        text = Catalogue(lang)(f"question.{self.key}", column=self.column, **fields)
        return f"{shown(self.place)}: {text}" if self.place else text

    def __repr__(self) -> str:
        return f"Question({self.key!r}, {self.column!r}, **{self.fields!r})"


class QuestionError(LogitReportError):
    """A refusal that holds every open question, so that one edit can answer them all."""

    def __init__(self, *questions: Question, afterword: Question | None = None) -> None:
        super().__init__(*questions)
        self.questions, self.afterword = questions, afterword

    def worded(self, lang: str = "en", spell: Spell = as_keyword) -> str:
        lines = [question.worded(lang, spell) for question in self.questions]
        if len(lines) > 1:
            heading = Question("several", count=len(lines)).worded(lang)
            lines = [heading, *(f"{number}. {line}" for number, line in enumerate(lines, 1))]
        closing = filter(None, [self._one_answer(), self.afterword])
        return "\n".join([*lines, *(clause.worded(lang, spell) for clause in closing)])

    def _one_answer(self) -> Question | None:
        """An option can be given only once, so the answers about missing values are merged for pasting."""
        doubtful = [question for question in self.questions if question.suspects]
        suspects: dict[str | None, list[Any]] = {}
        for question in doubtful:
            suspects.setdefault(question.column, []).extend(question.suspects)
        return Question("all_missing", answer=Answer("missing", suspects)) if len(doubtful) > 1 else None

    def __str__(self) -> str:
        return self.worded()


def refusal(key: str, column: str | None = None, position: int | None = None, **fields: Any) -> QuestionError:
    """The error for one question, which stops the reading at once."""
    return QuestionError(Question(key, column, position, **fields))


def if_missing(column: str, values: Iterable[Any]) -> dict[str, Any]:
    """The two answers about values that may mean no answer: they do, or they are real."""
    return {
        "as_missing": Answer("missing", {column: list(values)}),
        "as_real": Answer("missing", {column: []}),
    }


def nearest(word: str, candidates: Iterable[str]) -> Question | str:
    """A clause, with a leading space, that names the nearest candidate. It is empty if none is near."""
    found = closest(word, candidates)
    return "" if found is None else Question("nearest", word=found)
