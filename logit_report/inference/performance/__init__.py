"""How well a model predicts: on the rows that it was fitted to, or on new ones.

A `Sample` is such rows with their design, and a `Ranking` counts them by their predictions. Every figure
comes from a ranking, and its variance from each observation's influence on it.
"""
