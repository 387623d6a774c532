"""A paper's Table 1: the characteristics of those who were studied, by group."""
