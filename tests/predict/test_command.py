import io

import numpy as np
import pandas as pd
import pytest

from coldpost.cli import main


@pytest.fixture
def command(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=60)
    pd.DataFrame({"x": x, "y": (100 * x + rng.normal(0, 9, 60)).clip(1, 99)}).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "b.csv").write_text("x\n-0.5\n1.5\n")
    return ["predict", str(tmp_path / "a.csv"), str(tmp_path / "b.csv"), "--target", "y"]


@pytest.mark.parametrize(
    ("bounds", "below", "above"),
    [("0 100", False, False), ("none 100", True, False), ("0 none", False, True), ("-inf 100", True, False)],
)
def test_bounds(command, capsys, bounds, below, above):
    assert main([*command, "--bounds", *bounds.split()]) == 0
    out = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert (out.lower.min() < 0, out.upper.max() > 100) == (below, above)


@pytest.mark.parametrize(
    ("bounds", "message"), [("0 lots", "a number, none or auto"), ("50 auto", "50"), ("9 -1", "9")]
)
def test_bad_bounds_are_refused(command, capsys, bounds, message):
    assert main([*command, "--bounds", *bounds.split()]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("twice", ["--level 0.8 --level 0.95", "--target x", "--time x --time x"])
def test_an_option_given_twice_is_refused(command, capsys, twice):
    with pytest.raises(SystemExit, match="2"):
        main([*command, *twice.split()])
    assert f"{twice.split()[0]} may be given only once" in capsys.readouterr().err
