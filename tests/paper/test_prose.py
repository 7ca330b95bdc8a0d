import numpy as np
import pandas as pd
import pytest

from coldpost.paper import prose


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *[(0.123456, "0.123"), (-1234.5, "−1230"), (0.9996, "1"), (np.array(0.5), "0.5")],
        *[(2.5e-7, "2.5 × 10⁻⁷"), (1e-5, "10⁻⁵"), (-1e12, "−1 × 10¹²"), (1e-4, "0.0001")],
        *[(-0.0, "0"), (-3e-16, "0"), (np.nan, "none"), (np.inf, "∞"), (-np.inf, "−∞"), (12345, "12345"), ("a", "a")],
    ],
)
def test_number(value, text):
    assert prose.number(value) == text


@pytest.mark.parametrize("value", [0.9375, 0.1235, 0.9995, 0.01, 0.1, 10.0])
def test_the_last_bits_do_not_change_the_text(value):
    nearby = value * (1 + np.array([-1e-14, 0, 1e-14]))
    for write in (prose.number, lambda x: prose.estimate(x, 0.02), lambda x: prose.estimate(1.0, x)):
        assert len(set(map(write, nearby))) == 1


@pytest.mark.parametrize(
    ("mean", "se", "text"),
    [
        (0.27412, 0.00631, "0.2741 ± 0.0063"),
        (-12345.0, 678.0, "−12340 ± 680"),
        (-1e-5, 0.1, "0.00 ± 0.10"),
        (1.0, 0.0999, "1.00 ± 0.10"),
        (907.81234, 1e-5, "907.81 ± 0.01"),
        (0.5, np.nan, "0.5"),
        (0.5, 1e-17, "0.5"),
        (np.inf, 1.0, "∞"),
    ],
)
def test_estimate(mean, se, text):
    assert prose.estimate(mean, se) == text


def test_a_series_in_words():
    assert prose.each(pd.Series([0.5, 0.71234], pd.Index([2.0, 4.0], name="psi1"))) == "0.5, 0.712 at ψ₁ = 2, 4"
    assert prose.each(pd.Series({"tanh": 0.5, "sine": 0.7})) == "0.5 (tanh), 0.7 (sine)"


def test_markup_is_escaped_but_names_are_left_alone():
    assert prose.plain("T_cal\n *a* | $5 <b> & _c_") == r"T_cal \*a\* \| \$5 &lt;b> &amp; \_c\_"


def test_a_table_shows_a_named_index_only(monkeypatch):
    shown = []
    monkeypatch.setattr(prose, "display", lambda bundle, raw: shown.append(bundle["text/markdown"]))
    table = pd.DataFrame({"psi1": [2], "a|b": [0.12345]})
    prose.tabulate(table)
    prose.tabulate(table.set_index("psi1"))
    assert shown == ["| ψ₁ | a\\|b |\n| :-- | :-- |\n| 2 | 0.123 |"] * 2
