import re
import shlex

import pytest

from logit_report.cli.advice import as_flag, respelt
from logit_report.cli.arguments import parser


@pytest.mark.parametrize(
    ("python", "flags", "parsed"),
    [
        ("missing={'score': [99]}", "--missing score=99", {"score": [99]}),
        ("missing={'score': []}", "--missing score=", {"score": []}),
        ("missing={'a b': [-9, 'x, y'], 'c': [7.5]}", None, {"a b": [-9, "x, y"], "c": [7.5]}),
        ("missing=[7, 9]", "--missing 7,9", [7, 9]),
        ("cluster='a b'", '--cluster "a b"', "a b"),
        ('matched="it\'s $5"', None, "it's $5"),
        ("cov='CR3'", "--cov CR3", "CR3"),
        ("strata=['year', 'stratum']", "--strata year,stratum", ["year", "stratum"]),
        ("subset=['a > 1', 'b in [1, 2]']", None, ["a > 1", "b in [1, 2]"]),
        ("subset={'adults': 'age >= 18'}", '--subset "adults: age >= 18"', {"adults": "age >= 18"}),
        ("subset='time == \"12:30\"'", None, 'time == "12:30"'),
        ("ordinal=True", "--ordinal", True),
        ("decimal=','", "--decimal ,", ","),
        ("max_steps=900", "--max-steps 900", 900),
        ("adjust=[['a', 'b'], ['c']]", "--adjust a,b --adjust c", [["a", "b"], ["c"]]),
        ("levels={'g': ['a', 'b']}", "--levels g=a,b", {"g": ["a", "b"]}),
    ],
)
def test_a_remedy_can_be_pasted_into_the_command(python, flags, parsed):
    given = re.fullmatch(r"Use (.*)\.", respelt(f"Use {python}.", as_flag))[1]
    assert flags in (None, given)
    assert getattr(parser().parse_args(shlex.split(given)), python.partition("=")[0]) == parsed


@pytest.mark.parametrize("text", ["at={'sex': ...}", "rcs(x, 4, reference=25)", "the column 'level=3'"])
def test_what_is_no_option_stays(text):
    assert respelt(text, as_flag) == text


def test_a_list_in_a_subgroups_condition_keeps_its_commas():
    given = parser().parse_args(["--subgroups", 'sex, site in ["a", "b"], age > 60'])
    assert given.subgroups == ["sex", 'site in ["a", "b"]', "age > 60"]


def test_a_file_name_that_the_shell_split_is_advised_whole(run, tmp_path, capsys):
    (tmp_path / "my survey.csv").write_text("y,x\n0,1\n1,2\n")
    with pytest.raises(SystemExit, match="2"):
        run("my", "survey.csv", "y ~ x")
    assert 'put it in quotes: "my survey.csv"' in capsys.readouterr().err
