import json
import math

import numpy as np
import pandas as pd
import pytest

from coldpost import record
from coldpost.recording import RECORDS, collect, record_table


@pytest.fixture
def outputs(monkeypatch):
    """What a notebook's cell would hold."""
    shown = []
    monkeypatch.delenv(RECORDS, raising=False)
    monkeypatch.setattr("IPython.display.display", lambda data, raw, **rest: shown.append({"data": data, **rest}))
    return shown


def rows(outputs):
    stored = json.dumps({"cells": [{}, {"outputs": [{}, *outputs]}]}, allow_nan=False, sort_keys=True)
    return collect(json.loads(stored), "records")


def test_the_text_is_rounded_and_the_row_is_not(outputs):
    record(ratio=1 / 3, zero=-0.0, count=123456)
    assert outputs[0]["data"] == {"text/plain": "recorded ratio = 0.333, zero = 0, count = 123456"}
    assert rows(outputs) == [{"ratio": 1 / 3, "zero": 0.0, "count": 123456}]


def test_values_become_plain_and_keep_their_order_in_strict_json(outputs):
    record(z=np.float32(0.5), y=np.int64(2), x=np.True_, w=np.array(1.5), v=np.str_("a"))
    record(missing=None, masked=np.ma.masked, na=pd.NA, nan=math.nan, inf=-math.inf)
    assert repr(rows(outputs)) == repr(
        [
            {"z": 0.5, "y": 2, "x": True, "w": 1.5, "v": "a"},
            {"missing": None, "masked": None, "na": None, "nan": math.nan, "inf": -math.inf},
        ]
    )


@pytest.mark.parametrize("value", [[1], np.ones(1), pd.Series([1]), {"a": 1}, 1j, np.datetime64("2020-01-01", "ns")])
def test_anything_else_is_refused_by_name(outputs, value):
    with pytest.raises(ValueError, match="bad must be one number"):
        record(good=1, bad=value)
    assert outputs == []


def test_an_empty_record_is_refused():
    with pytest.raises(ValueError, match="at least one"):
        record()


def test_a_table_is_kept_row_by_row(outputs):
    record_table(pd.DataFrame({"k": [1, 2], "y": [0.5, 1.5], "n": pd.array([3, None])}, index=[7, 9]))
    assert repr(rows(outputs)) == repr([{"k": 1, "y": 0.5, "n": 3}, {"k": 2, "y": 1.5, "n": None}])
    assert outputs[0]["data"] == {"text/plain": "recorded 2 rows of k, y, n"}


def test_a_grouped_table_keeps_its_groups(outputs):
    record_table(pd.DataFrame({"model": ["a", "a", "b"], "y": [1, 2, 3]}).groupby("model").mean())
    assert rows(outputs) == [{"model": "a", "y": 1.5}, {"model": "b", "y": 3.0}]


@pytest.mark.parametrize("columns", [[0, 1], ["y", "y"], pd.MultiIndex.from_product([["y"], ["mean", "std"]])])
def test_a_tables_columns_need_names_of_their_own(outputs, columns):
    with pytest.raises(ValueError, match="different name"):
        record_table(pd.DataFrame([[1, 2]], columns=columns))


def test_rows_are_logged_for_a_runner_that_asks(outputs, monkeypatch, tmp_path):
    monkeypatch.setenv(RECORDS, str(tmp_path / "log"))
    record(y="two\nlines")
    record_table(pd.DataFrame({"y": [1 / 3]}))
    assert list(map(json.loads, (tmp_path / "log").read_text().splitlines())) == [{"y": "two\nlines"}, {"y": 1 / 3}]
