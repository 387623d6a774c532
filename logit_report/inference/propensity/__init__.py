"""The effect of a two-level exposure by its propensity score.

The score is each observation's probability of being exposed, given the formula's other terms. Weighting or
matching by it makes the exposed and the unexposed alike in those terms, so that their risks can be compared.
"""
