"""How well a model predicts, on the rows that it was fitted to or on new ones.

A `Sample` is such rows together with the variance estimator of their design. A `Ranking` counts them by
outcome and predicted risk. A *figure* is one number that judges the model, such as the AUC or the Brier
score. Its variance comes from the estimator, which is handed each observation's *influence*: how far the
figure would move if that observation counted once more.
"""
