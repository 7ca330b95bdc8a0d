import os
import subprocess
import sys

import pytest

from coldpost.cli import _parser, main

COMMAND = [sys.executable, "-m", "coldpost"]


@pytest.fixture
def files(tmp_path):
    rows = "".join(f"{row % 7};{'Köln' if row % 2 else 'Bonn'};{row % 7 + row % 5 + 1},125\n" for row in range(40))
    (train := tmp_path / "train.csv").write_bytes(f"x;town;y\n{rows}".encode("cp1252"))
    (new := tmp_path / "new.csv").write_text("x,town\n3,Köln\n", "utf-8")
    return ["predict", str(train), str(new), "--target", "y"]


def test_standard_output_holds_only_utf8_csv_in_any_locale(files):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([*COMMAND, *files, "--decimal", "comma"], capture_output=True, env=ascii_only, check=True)
    header, row = done.stdout.decode().splitlines()
    assert header == "x,town,prediction,lower,upper" and row.startswith("3,Köln,")
    assert 4 < float(row.split(",")[2]) < 8 and b"95% intervals cover" in done.stderr


def test_out_and_report(files, tmp_path, capsys):
    out, report = tmp_path / "made" / "out.csv", tmp_path / "report.html"
    options = ["--decimal", "point", "--missing", "-999", "--level", "0.5", "--out", str(out), "--report", str(report)]
    assert main([*files, *options]) == 0
    assert capsys.readouterr().out == "" and out.read_text("utf-8").count("\n") == 2
    assert "50% of the" in report.read_text("utf-8")


def test_bad_input_exits_with_2_after_the_notes_so_far(files, capsys):
    assert main(files) == 2
    out, err = capsys.readouterr()
    assert out == "" and "windows-1252" in err and "line 2: '1,125' in 'y' could be 1.125 or 1125" in err


@pytest.mark.parametrize("value", ["-5", "-.5", "-1e3", "-1E-3", "-inf", "-Infinity", "-nan", "-1,5", "-1_000", "-$5"])
def test_a_negative_value_is_not_taken_for_an_option(files, value):
    options = _parser().parse_args([*files, "--bounds", value, "5", "--missing", value])
    assert (options.bounds, options.missing) == ([value, "5"], [value])
    assert _parser().parse_args(["reproduce", "-p", "x", value, "-p", "y", "1"]).parameter == [["x", value], ["y", "1"]]


@pytest.mark.parametrize("option", ["-x", "--level"])
def test_an_option_is_not_taken_for_a_value(files, option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([*files, "--missing", option, "0.9"])
    assert "--missing: expected one argument" in capsys.readouterr().err


def test_help_loads_no_tables_or_plots():
    code = "import sys, coldpost.cli as c; c._parser(); print({'pandas', 'matplotlib', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
