"""From all rows of a table to the sample that a model uses: criteria, gaps, weights and the design."""
