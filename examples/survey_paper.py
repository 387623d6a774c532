"""A survey paper on serum zinc and diabetes in NHANES II. Writes its manuscript as HTML and Word."""

from pathlib import Path

import logit_report as lr

fit = lr.fit(
    "diabetes ~ zinc + race + region + highbp",
    Path(__file__).with_name("nhanes2.csv"),
    weights="finalwgt",
    strata="stratid",
    cluster="psuid",
    exposure="zinc",
    adjust=[["race", "region"]],
    subgroups=["race", "region", "highbp"],
    units={"zinc": 10},
    levels={"race": ["White", "Black", "Other"]},
    labels={"zinc": "Serum zinc (µg/dL)", "highbp": "Hypertension"},
)
fit.manuscript("survey_paper.html", unit="adults").save("survey_paper.docx")
