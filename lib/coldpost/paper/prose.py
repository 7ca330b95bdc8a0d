"""Computed sentences and tables for notebooks, rounded so that a stored output is the same on any processor."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display

SYMBOLS = {"psi1": "ψ₁", "psi2": "ψ₂", "noise": "τ²", "ridge": "λ", "rho": "ρ", "temperature": "T"}
STABLE_DIGITS = 12  # these are the same on any processor
ROUNDING_ERROR = 1e-13  # anything smaller is shown as 0
MOST_DIGITS = 5  # of a simulated mean

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MARKUP = re.compile(
    r"""
      [\\`*\[\]|$~]
    | (?<![^\W_]) _     # an underscore at the start of a word,
    | _ (?![^\W_])      # or at its end; within one, as in T_cal, it is harmless
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Markdown:
    """A table's cell that is Markdown already, and is not to be escaped."""

    text: str


def number(value: Any, digits: int = 3) -> str:
    """`digits` significant digits. NaN reads "none", and what is only rounding error reads "0".

    >>> number(-0.012345), number(2.5e-7), number(float("nan"))
    ('−0.0123', '2.5 × 10⁻⁷', 'none')
    """
    if not isinstance(value, float | np.floating | np.ndarray):
        return str(value)
    value = float(value)
    if not np.isfinite(value):
        return {"nan": "none", "inf": "∞", "-inf": "−∞"}[str(value)]
    rounded = float(f"{_stable(value):.{digits - 1}e}") if abs(value) > ROUNDING_ERROR else 0.0
    mantissa, _, exponent = f"{rounded:.{max(digits, 6)}g}".partition("e")  # six places, so that 12,000 has no power
    if not exponent:
        return _with_minus(mantissa)
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if mantissa == "1" else f"{_with_minus(mantissa)} × {power}"


def estimate(mean: float, se: float, *, decimals: int = 99) -> str:
    """A mean with its standard error, both rounded at the error's second digit (the mean's fifth at the finest).

    Cap the `decimals` of what an optimiser has touched: the regressor's fifth digit depends on the processor.

    >>> estimate(0.95541, 0.0123)
    '0.955 ± 0.012'
    """
    if not se > 1e-9 * abs(mean) or not np.isfinite(mean) or se <= ROUNDING_ERROR:
        return number(float(mean))
    # Each factor moves a value that is about to round up, such as 0.0999, into the next decade.
    by_error = 1 - np.floor(np.log10(se * 1.005))
    by_mean = MOST_DIGITS - 1 - np.floor(np.log10(max(abs(mean), se) * 1.000001))
    places = int(min(decimals, by_error, by_mean))
    se = max(se, 10.0**-places)
    rounded = (round(_stable(value), places) + 0.0 for value in (mean, se))  # adding 0 clears the sign of −0
    return _with_minus(" ± ".join(f"{value:.{max(places, 0)}f}" for value in rounded))


def _stable(value: float) -> float:
    """The value without its last digits, so that 0.9375 cannot round up on one processor and down on another."""
    return float(f"{value:.{STABLE_DIGITS - 1}e}")


def _with_minus(text: str) -> str:
    return re.sub(r"^-", "−", text)


def estimates(table: pd.DataFrame, *, decimals: int = 99) -> pd.Series:
    """Each row of a table from `average`, as text."""
    return pd.Series(map(partial(estimate, decimals=decimals), table["simulated"], table["se"]), index=table.index)


def listed(values: Iterable[Any], digits: int = 3) -> str:
    """Rounded values, between commas."""
    return ", ".join(number(value, digits) for value in values)


def places(index: pd.Index) -> str:
    """The labels of an index in words, as "ψ₁ = 2, 4, 8"."""
    name = SYMBOLS.get(str(index.name), index.name)
    return f"{name} = {listed(index)}" if name else "; ".join(map(number, index))


def each(values: pd.Series, digits: int = 3) -> str:
    """A series in words, as "0.5, 0.7 at ψ₁ = 2, 4", or as "0.5 (tanh), 0.7 (sine)" if its index has no name."""
    if values.index.name is None:
        return ", ".join(f"{number(value, digits)} ({label})" for label, value in values.items())
    return f"{listed(values, digits)} at {places(values.index)}"


def plain(text: str) -> str:
    """Text with everything escaped that Markdown, HTML or MathJax would act on."""
    text = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;")


def markdown(text: str) -> dict[str, str]:
    """A notebook output that shows as Markdown where it can, and as text elsewhere."""
    return {"text/markdown": text, "text/plain": text}


def say(text: str) -> None:
    """Show a sentence of Markdown whose figures were computed."""
    display(markdown(text), raw=True)


def tabulate(table: pd.DataFrame, *, digits: int = 3) -> None:
    """Show a table, with a named index as its first columns."""
    say(grid(table, digits=digits))


def grid(table: pd.DataFrame, *, digits: int = 3) -> str:
    """A table as Markdown, with a named index as its first columns."""
    table = table.reset_index(drop=not any(table.index.names))
    head = [SYMBOLS.get(name, name) for name in table.columns]
    rows = [head, *table.itertuples(index=False)]
    lines = [[cell.text if isinstance(cell, Markdown) else plain(number(cell, digits)) for cell in row] for row in rows]
    lines.insert(1, [":--"] * len(head))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
