"""A paper's Table 1: the characteristics of those who were studied, by group.

A `Subject` is a variable to describe, and a `Grouping` divides the rows into the table's columns. A
`Description` tabulates each subject in each group, and gives it a `Characteristic` and a test.
"""
