"""Input past these limits is refused before any large allocation. docs/data.md states them."""

PARAMETERS = 5_000
OUTCOMES = 100
FORMULA_CHARACTERS = 100_000
FORMULA_TERMS = 2_000
TERM_FACTORS = 8
POLYNOMIAL_DEGREE = 20
SPLINE_DF = 100
MAGNITUDE = 1e100  # Variances grow with the square of a value, and must still fit in a float.

# Files that are small on disk and huge in memory. docs/files.md states these.
LINE_BYTES = 2_000_000
COMPRESSION = 200  # unpacked size over packed size, once past UNPACKED_BYTES
UNPACKED_BYTES = 100_000_000
SHEET_SPARSENESS = 20  # cells spanned over cells filled, once past SHEET_CELLS
SHEET_CELLS = 5_000_000
