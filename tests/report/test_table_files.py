import re

import pytest
from hypothesis import given
from hypothesis.strategies import text

from spoofbench.report import latex, table_files
from spoofbench.report.blocks import Number, Table, count
from support.report_pages import read_csv

LABELS = ["<script>", "=1+1", "$x$", "a|b_c", "[1] 50% & \\input{x}"]
TABLE = Table(
    ["t"],
    "By <b>_$",
    ["@attack", "EER (%)", "n"],
    [[label, Number(0.123456789, low=0.1, high=0.15), count(1234)] for label in LABELS]
    + [["one class", Number(None), count(0)]],
)


@pytest.mark.parametrize(
    ("number", "shown"),
    [
        (Number(0.01060135), "1.06"),
        (Number(0.0), "0.00"),
        (Number(float("nan")), "n/a"),
        (Number(0.5, low=float("nan"), high=0.6), "50.00 [n/a, 60.00]"),
        (Number(0.9, std=0.012), "90.00 ± 1.20"),
        (Number(0.02, "points", -0.01, 0.05), "+2.00 [-1.00, +5.00]"),
        (Number(-1e-9, "points"), "0.00"),
        (Number(0.033539, "cost"), "0.0335"),
        (Number(0.86667, "rounded", 0.0, 0.21802), "86.7 [0.0, 21.8]"),
        (Number(0.0004, "rounded", 0.0001, 0.0009), "0.040 [0.010, 0.090]"),
        (Number(0.0, "rounded", 0.0, 0.0004), "0.000 [0.000, 0.040]"),
        (Number(0.00003, low=0.000012, high=0.000049), "0.0030 [0.0012, 0.0049]"),
        (Number(0.0, low=0.0, high=0.000012), "0.0000 [0.0000, 0.0012]"),
        (Number(0.99997, "rounded"), "99.9970"),
        (Number(0.99999917, "cost"), "0.99999917"),
        (count(611_829), "611,829"),
    ],
)
def test_how_figures_are_shown(number, shown):
    assert str(number) == shown


def test_csv_holds_fractions_and_no_formula(tmp_path):
    table_files.write_table_files(tmp_path, "t", TABLE, {})
    rows = read_csv(tmp_path / "t.csv")
    assert rows[1] == {
        "'@attack": "'=1+1",
        "EER": "0.123456789",
        "EER ci_low": "0.1",
        "EER ci_high": "0.15",
        "n": "1234",
        "format_version": "1",
    }
    assert (rows[0]["'@attack"], rows[-1]["EER"]) == ("<script>", "")


def test_markdown_keeps_labels_as_text():
    lines = table_files.as_markdown(TABLE).splitlines()
    assert lines[6] == "| &lt;script&gt; | 12.35 [10.00, 15.00] | 1,234 |"
    assert [line.split(" | ")[0] for line in lines[7:10]] == ["| =1+1", r"| \$x\$", r"| a\|b\_c"]


def test_latex_keeps_labels_as_text():
    cells = [line.split(" & ")[0] for line in latex.as_latex(TABLE, "t").splitlines()[10:15]]
    assert cells == [
        r"\textless{}script\textgreater{}",
        "=1+1",
        r"\$x\$",
        r"a\textbar{}b\_c",
        r"{[}1{]} 50\% \& \textbackslash{}input\{x\}",
    ]


@given(text("ab \n\\|&%$#_{}~^<>[]*`"))
def test_no_label_breaks_a_row(label):
    assert not re.search(r"[\n|<$\\]", re.sub(r"\\.", "", table_files.markdown_text(label)))
    unescaped = re.sub(r"\\[&%$#_{}]|\\text[a-z]+\{\}|\{[][*]\}", "", latex.latex_text(label))
    assert set(unescaped) <= set("ab `")
