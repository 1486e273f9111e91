"""Charts of the search, trees and pictures."""

import re

import pytest
from PIL import Image, ImageColor
from typer.testing import CliRunner

from evoboard.cli import app
from evoboard.reports.curves import cost_axis, generation_charts
from evoboard.reports.drawing import PALETTE, Axis, Chart, Mark, xy
from evoboard.reports.pictures import save_png
from evoboard.reports.svg import lay_out
from evoboard.reports.tree import MOST_NODES, tree_chart


def test_a_restart_does_not_hide_the_best_generation():
    usual = {
        "mean_cost": 90,
        "mean_size": 3,
        "best_size": 3,
        "variety": 1,
        "distinct_costs": 1,
        "hits_histogram": "hits 0:5",
    }
    rows = [
        usual | {"generation": at, "best_cost": cost, "restarts": at // 3}
        for at, cost in enumerate([8, 2, 2, 9])
    ]
    charts = generation_charts([[row | {"cases": 2} for row in rows]])
    assert charts["fitness"].marks[-1].points[-1].tolist() == [3, 1]
    assert [mark.label for mark in charts["hits"].marks] == ["generation 0", "generation 2"]
    assert [text for _, text in lay_out(charts["fitness"]).y_ticks] == ["1", "2", "5", "10", "20", "50"]
    assert [text for _, text in lay_out(charts["hits"]).x_ticks] == ["0", "1", "2", "3"]


def test_a_cost_of_zero_stays_on_a_logarithmic_chart():
    marks = [Mark(xy([1, 2, 3], [900, 1, 0]), "blue", "dots")]
    sheet = lay_out(Chart("", marks, Axis("bytes"), cost_axis(marks)))
    heights = [float(each) for each in re.findall(r",([-\d.]+)h0", sheet.strokes[0].path)]
    assert heights[0] < heights[1] < heights[2] < sheet.frame[1] + sheet.frame[3]
    assert sheet.y_ticks[0] == (heights[2], "0")


def test_a_large_tree_is_cut_and_no_names_overlap():
    program = "LONG-NAME"
    for _ in range(12):
        program = f"(+ {program} {program})"
    texts = tree_chart(program).texts
    assert len(texts) <= MOST_NODES
    assert sum(int(each.text[1:-1]) if each.text[0] == "(" else 1 for each in texts) == 2**13 - 1
    assert all(a is b or a.y != b.y or abs(a.x - b.x) > 7 * len(a.text) for a in texts for b in texts)


def test_a_picture_keeps_the_shape_behind_a_one_letter_node(tmp_path):
    save_png([[tree_chart("X")]], tmp_path / "tree.png", overwrite=False)
    with Image.open(tmp_path / "tree.png") as picture:
        colours = {colour: count for count, colour in picture.convert("RGB").getcolors(1 << 20)}
    assert colours[ImageColor.getrgb(PALETTE["mint"][0])] > 300


@pytest.mark.parametrize("hits", [15, 89])
def test_effort_plots_its_curves_whether_or_not_a_run_succeeds(tmp_path, hits):
    command = f"effort ant --runs 4 --evaluations 100 --hits {hits} --baseline 50 --workers 1 --plot"
    assert CliRunner().invoke(app, [*command.split(), str(tmp_path / "effort.png")]).exit_code == 0
    with Image.open(tmp_path / "effort.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 50
