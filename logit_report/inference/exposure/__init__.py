"""The study of one exposure: its odds ratios across models, its curve and its subgroups.

The exposure is either a factor or a *measurement*, which is a number such as age. A *stage* is one set of
covariates, from none in the crude model to all of them in the full one. Each stage is refitted with every
form of the exposure: per unit, in groups, as a trend over the groups, and as a spline.
"""
