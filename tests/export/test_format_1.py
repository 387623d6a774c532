"""Files in format 1 open in every release.

format_1/ holds a file of each kind, and what the fit itself gave when it was saved. Its people are
simulated. NEVER write those files again or edit them: if a test here fails, it is the reader that is wrong.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import logit_report as lr

FOLDER = Path(__file__).with_name("format_1")
FILES = sorted(FOLDER.glob("*.json"))
FUNCTIONS = {"shrunk": lambda x, by: np.tanh(x / by)}


def test_no_file_is_lost():
    assert len(FILES) == 36


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_gives_what_its_fit_gave(path):
    model = lr.load(path, FUNCTIONS)
    results = {"coefficients": model.coefficients()}
    if not path.stem.startswith("matched"):
        results["predictions"] = model.predict(FOLDER / "rows.csv", interval=True)
    for name, found in results.items():
        expected = pd.read_csv(FOLDER / f"{name}.csv").query("kind == @path.stem")
        figures = expected.select_dtypes(float).columns
        np.testing.assert_allclose(found[figures], expected[figures], rtol=1e-8, atol=1e-13)
    assert str(model) and str(model.table("equation"))
