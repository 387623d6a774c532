"""The tables that every fit of independent, complete rows has."""

PLAIN_TABLES = [
    *("odds_ratios", "coefficients", "characteristics", "tests", "effects", "fit", "global_tests"),
    *("performance", "classification", "collinearity", "linearity", "influence", "equation"),
    *("covariance", "history", "crosscheck"),
]
