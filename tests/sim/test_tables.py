import pytest

from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.tables import read_table
from evoboard_sim.problems import load_problem

CLEAN = "time,volts\n0.00,-1.25\n0.02,1234.50\n0.04,3.00\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "grouped thousands": SEMICOLONS.replace("1234", "1.234"),
    "exponents": CLEAN.replace("1234.50", "1.2345E+03").replace("0.02", "2e-2"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "titles": "Bench test 3,\nrate,50\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,\n\n"),
    "other case": CLEAN.upper(),
    "units in the headings": CLEAN.replace("time,volts", "Time (s),Volts [V]"),
    "a row of units": CLEAN.replace("volts\n", "volts\ns,V\n"),
    "a column of remarks": CLEAN.replace("\n", ',"so, then"\n'),
    "comments": "# " + CLEAN + "# stopped\n",
    "headings again after a reset": CLEAN.replace("0.04", "time,volts\n0.04"),
    "serial monitor stamps": "".join(f"12:00:01.250 -> {line}\n" for line in CLEAN.split()),
    "no last line break": CLEAN.strip(),
}


def table_of(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return read_table(tmp_path / "t.csv")


def numbers(table):
    return table.column("time").tolist(), table.column("volts").tolist()


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_every_way_of_saving_gives_the_same_numbers(tmp_path, text):
    table = table_of(tmp_path, text)
    assert numbers(table) == ([0, 0.02, 0.04], [-1.25, 1234.5, 3])
    assert not table.notes


@pytest.mark.parametrize("ending", ["0.0", "0.06,", "0.06,-", "0.06,12", "Total,1236.25\n"])
def test_a_cut_off_line_or_a_total_is_left_out_with_a_note(tmp_path, ending):
    table = table_of(tmp_path, CLEAN + ending)
    assert numbers(table) == ([0, 0.02, 0.04], [-1.25, 1234.5, 3])
    assert "line 5" in table.notes[0]


def test_units_are_kept(tmp_path):
    for form in ("units in the headings", "a row of units"):
        assert table_of(tmp_path, SAME[form]).unit("VOLTS") == "V"


def test_columns_without_headings_are_numbered(tmp_path):
    assert table_of(tmp_path, "1,2\n3,4\n").column("column2").tolist() == [2, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no table of numbers"),
        ("time,volts\n", "no table of numbers"),
        (CLEAN.replace("-1.25", "nan"), "line 2, column volts: 'nan' is not a plain number"),
        (CLEAN.replace("1234.50", ""), "line 3, column volts: the cell is empty"),
        (CLEAN.replace("3.00", "1e999"), "line 4, column volts: 1e999 is too large"),
        (CLEAN.replace(".", ","), "line 2 has 4 cells under 2 headings"),
        (SEMICOLONS.replace("3,00", "3.00"), "line 4, column volts: 3.00 lacks the decimal mark"),
        ("time\tvolts\n1\t1,250\n2\t2,500\n", "1,250 may have decimals or thousands"),
        (CLEAN.replace("volts", "volt"), "no column 'volts'; did you mean volt"),
        (CLEAN.replace("volts", "Time"), "2 columns named 'time'"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, cause):
    with pytest.raises(EvoboardError, match=cause):
        numbers(table_of(tmp_path, text))


def table_with(tmp_path, heading, cells, at):
    rows = [["a", "b", "c"], *([str(n), str(n * n), str(7 - n)] for n in range(len(cells)))]
    for row, cell in zip(rows, [heading, *cells], strict=True):
        row.insert(at, cell)
    (tmp_path / "table.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    return tmp_path / "table.csv"


@pytest.mark.parametrize(("at", "option"), [(3, "--target"), (1, "--input")])
@pytest.mark.parametrize(
    "cells",
    [
        ["50.5%", "44%", "40%", "3%", "1%"],
        ["20.5 C", "14 °C", "-3 C", "1 C", "2 C"],
        ["1 m/s^2", "2 m/s2", "3 m/s²", "4 kg m^2", "5"],
        ["$5", "$6", "$7", "<0.1", "$9"],
        ["20.5", "", "", "", ""],
        ["n/a", "n/a", "3", "n/a", "n/a"],
    ],
)
def test_a_column_with_units_or_gaps_is_never_passed_over(cells, at, option, tmp_path):
    file = table_with(tmp_path, "wet", cells, at)
    with pytest.raises(EvoboardError, match=f"column wet: .*{option}"):
        load_problem("table", file=file)
    assert load_problem("table", file=file, target="c", inputs="a").actuators[0].name == "C"


@pytest.mark.parametrize(
    "cells",
    [
        ["ok", "", "lid off", "42", "run 3"],
        ["2024-01-01", "3 Jan 2024", "01/02/2024", "1.2.2024", "12:00:01"],
        ["S1", "S2", "S3", "#4", "#5"],
    ],
)
def test_a_last_column_of_text_is_passed_over_with_a_note(cells, tmp_path):
    table = load_problem("table", file=table_with(tmp_path, "remark", cells, 3))
    assert table.notes == ["remark holds no numbers, so the target is c."]
