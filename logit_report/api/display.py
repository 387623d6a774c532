"""How a fit, a comparison and an evaluation show themselves."""

from __future__ import annotations

from logit_report.report.output import Output


class ShownAsTable:
    """It prints as its main table, and displays as that in a notebook, a Jinja2 template or Quarto."""

    def table(self) -> Output:
        raise NotImplementedError

    def __str__(self) -> str:
        return str(self.table())

    def __html__(self) -> str:
        return self.table().__html__()

    def _repr_html_(self) -> str:
        return self.__html__()

    def _repr_markdown_(self) -> str:
        return self.table().to_markdown()
