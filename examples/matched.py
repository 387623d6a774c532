"""A case-control study in which each woman with secondary infertility has two matched controls."""

from pathlib import Path

import logit_report as lr

fit = lr.fit(
    "case ~ spontaneous + induced",
    Path(__file__).with_name("infert.csv"),
    matched="set",
    labels={
        "case": "Secondary infertility",
        "spontaneous": "Spontaneous abortions",
        "induced": "Induced abortions",
    },
)
fit.manuscript("matched.html", unit="women")
