import csv
import html
import json
import os
import pkgutil
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor
from typer.testing import CliRunner

import evoboard
from evoboard.cli import app
from evoboard.reports import scenes
from evoboard.reports.curves import generation_charts
from evoboard.reports.drawing import PALETTE
from evoboard.reports.pictures import save_png
from evoboard.reports.replay import replay_of
from evoboard.reports.simulated import replays
from evoboard.reports.svg import lay_out
from evoboard.reports.tree import MOST_NODES, tree_chart
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.recording import record_case
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import COST, STEPS, Images

SMALL = {"seed": 1, "workers": 1, "population": 20, "generations": 3}
MARKUP = "</script></svg><img src=x onerror=\"document.title='ran'\">'$\\bad$"
TANK = f"""
from dataclasses import dataclass
from evoboard.reports.drawing import Chart, moving, xy
from evoboard_sim import Actuator, Problem, Sensor

@dataclass
class State:
    level: float
    step: int = 0

@dataclass
class Tank(Problem[State]):
    {MARKUP!r}
    steps: int = 50
    name = {MARKUP!r}
    sensors = (Sensor("LEVEL", {MARKUP!r}, -99, 99),)
    actuators = (Actuator("FLOW", {MARKUP!r}),)
    def start(self, rng, case):
        return State(rng.uniform(1, 2))
    def sense(self, state):
        return (77.0 if state.step == 30_001 else state.level,)
    def step(self, state, flow):
        state.level = 0.9 * state.level + 0.1 * flow
        state.step += 1
    def cost(self, state):
        return abs(state.level)
    def scene(self, states):
        return [Chart({MARKUP!r}, [moving(xy(0, states["level"]), "blue", "dots")])]
"""
BROWSER = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
--disable-component-update --disable-sync --virtual-time-budget=20000 --dump-dom"


@pytest.fixture(scope="module")
def cart(tmp_path_factory):
    return evoboard.evolve("cart", out=tmp_path_factory.mktemp("runs") / "cart", **SMALL)


@pytest.fixture
def tank(tmp_path):
    (tmp_path / "tank.py").write_text(TANK)
    return evoboard.evolve(tmp_path / "tank.py", out=tmp_path / "run", **SMALL)


def section(report, title):
    return next(each for each in report.content.sections if each.title == title)


def in_browser(page, script, folder):
    """What an async function returns when Chromium runs it in the page."""
    probe = f"""<script>(async () => {{ {script} }})().catch(String).then(found => {{
        document.body.textContent = "FOUND" + JSON.stringify(found) + "FOUND"; }})</script>"""
    (folder / "probe.html").write_text(page + probe)
    flags = [*BROWSER.split(), f"--user-data-dir={folder / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, (folder / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(dom.split("FOUND")[1]))


@pytest.mark.parametrize("name", [each.name for each in pkgutil.iter_modules(scenes.__path__)])
def test_a_scene_shows_the_very_case_that_was_scored(name):
    problem = evoboard.load_problem(name.replace("_", "-"))
    plant, controller = Plant(problem), evoboard.compile(problem, problem.reference or "(+ ANGLE SPIN)")
    cases = plant.cases(0, 1)
    scores = Simulator(plant, 1).evaluate(Images.of([controller.image]), cases)
    recording = record_case(plant, controller.image, cases[0], 100)
    assert recording.outcome[COST] == scores.cost[0]
    assert recording.ticks[-1] == recording.outcome[STEPS] == scores.steps[0]
    assert recording.states[0] == plant.states(cases)[0]
    assert len(recording.ticks) <= 100
    for chart in replay_of(problem, controller.program, recording, "", "").scene:
        animated = [stroke for stroke in lay_out(chart).strokes if stroke.spans]
        assert {len(stroke.mark.spans) for stroke in animated} == {len(recording.ticks)}


def test_a_long_case_is_thinned_without_hiding_a_spike(tmp_path):
    (tmp_path / "tank.py").write_text(TANK)
    plant = Plant(evoboard.load_problem(tmp_path / "tank.py", steps=60_000))
    recording = record_case(plant, evoboard.compile(plant.problem, "0").image, plant.cases(0)[0], 601)
    assert recording.states["step"].tolist() == recording.ticks.tolist() == list(range(0, 60_001, 100))
    band, line, _ = replay_of(plant.problem, "0", recording, "", "").plots[0].marks
    assert band.points[:, 1].max() == 77 > line.points[:, 1].max()


def test_a_case_that_diverges_is_drawn_as_far_as_it_can_be(tmp_path):
    (tmp_path / "tank.py").write_text(TANK.replace("0.9 *", "1e30 *"))
    plant = Plant(evoboard.load_problem(tmp_path / "tank.py"))
    controller, cases = evoboard.compile(plant.problem, "0"), plant.cases(0)
    scores = Simulator(plant, 1).evaluate(Images.of([controller.image]), cases)
    (replay,) = replays(Simulator(plant), controller, cases, scores, "training")
    assert "diverged" in replay.caption
    strokes = [stroke for chart in (*replay.scene, *replay.plots) for stroke in lay_out(chart).strokes]
    assert not any(re.search("nan|inf", stroke.path + stroke.steps) for stroke in strokes)


def test_the_page_plays_and_scrubs_in_a_browser(cart, tmp_path):
    report = evoboard.report(cart.folder)
    script = """
        const [median, worst] = document.querySelectorAll(".replay"), slider = median.querySelector("input");
        const look = () => [median.querySelector("output").textContent,
                            median.querySelector("[data-spans]").getBBox().x];
        const end = look();
        slider.value = 0; slider.dispatchEvent(new Event("input"));
        const start = look();
        median.querySelector("button").click();
        const label = median.querySelector("button").textContent;
        await new Promise(resolve => setTimeout(resolve, 15000));
        const played = look();
        document.querySelectorAll("nav button")[1].click();
        return {start, end, label, played, hidden: [median.hidden, worst.hidden],
                loaded: performance.getEntriesByType("resource").length};"""
    found = in_browser(report.html, script, tmp_path)
    assert found["start"][0] == "0.00 s"
    assert found["start"][1] != found["end"][1]
    assert (found["label"], found["played"]) == ("Pause", found["end"])
    assert (found["hidden"], found["loaded"]) == ([True, False], 0)
    assert section(report, "Replay").replays[1].clock[-1] == f"{cart.test.worst_case_cost:.2f} s"


def test_markup_in_names_stays_text(tank, tmp_path):
    report = evoboard.report(tank.folder)
    script = """return {title: document.title, heading: document.querySelector("h1").textContent,
        images: document.images.length, scripts: document.scripts.length,
        readout: document.querySelector("figure output").textContent,
        scene: document.querySelector("figcaption b").textContent};"""
    found = in_browser(report.html, script, tmp_path)
    assert found["heading"] == found["scene"] == MARKUP
    assert found["title"].startswith(MARKUP)
    assert found["readout"].endswith(MARKUP)
    assert (found["images"], found["scripts"]) == (0, 2)
    assert tmp_path / "replay.gif" in report.save_figures(tmp_path)


def test_a_result_without_a_folder_shows_in_a_notebook():
    result = evoboard.evolve(evoboard.load_problem("ant", steps=40), **SMALL)
    frame = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>', result._repr_html_())
    assert all(text in html.unescape(frame[1]) for text in ("step 40<", "Variety", "ACT MOVE", "Hits"))


def test_the_command_writes_a_page_and_figures_and_spares_other_files(cart, tmp_path):
    for _ in range(2):
        ran = CliRunner().invoke(app, ["report", str(cart.folder), "--json"])
        assert json.loads(ran.stdout)["page"] == str(cart.folder / "report.html")
    assert evoboard.formula(cart.controller.program, cart.controller.interface) in html.unescape(
        (cart.folder / "report.html").read_text()
    )
    (tmp_path / "thesis.html").write_text("mine")
    with pytest.raises(EvoboardError, match="not from a report"):
        evoboard.report(cart).save(tmp_path / "thesis.html")
    assert (tmp_path / "thesis.html").read_text() == "mine"
    ran = CliRunner().invoke(app, ["report", str(cart.folder), "--figures", str(tmp_path), "--json"])
    assert len(json.loads(ran.stdout)["figures"]) == 8
    assert all(b"Evoboard report" in each.read_bytes()[:2048] for each in tmp_path.glob("*.[pg][ni][gf]"))
    with Image.open(tmp_path / "replay.gif") as replay:
        assert replay.n_frames > 10


def test_a_changed_or_moved_problem_gives_no_false_replay(tank, tmp_path):
    (tmp_path / "tank.py").write_text(TANK.replace("0.9 *", "0.95 *"))
    assert "has changed" in section(evoboard.report(tank.folder), "Replay").notes[0]
    (tmp_path / "tank.py").unlink()
    assert "--problem" in section(evoboard.report(tank.folder), "Replay").notes[0]
    (tmp_path / "moved.py").write_text(TANK)
    assert section(evoboard.report(tank.folder, problem=tmp_path / "moved.py"), "Replay").replays


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("run.json", None, "not a run folder"),
        ("result.json", None, "has not ended"),
        ("result.json", "[1", "damaged"),
        ("statistics.csv", "island,generation\n0,x\n", "damaged"),
    ],
)
def test_a_damaged_folder_gets_one_line(cart, tmp_path, name, text, complaint):
    file = shutil.copytree(cart.folder, tmp_path / "run") / name
    file.unlink() if text is None else file.write_text(text)
    with pytest.raises(EvoboardError, match=complaint):
        evoboard.report(tmp_path / "run")


def test_long_statistics_keep_the_page_small(cart, tmp_path):
    file = shutil.copytree(cart.folder, tmp_path / "run") / "statistics.csv"
    header, row, *_ = csv.reader(file.read_text().splitlines())
    rest = ",".join(row[2:])
    file.write_text(",".join(header) + "\n" + "".join(f"0,{at},{rest}\n" for at in range(100_000)))
    report = evoboard.report(tmp_path / "run")
    assert np.nanmax(section(report, "Search").charts["size"].marks[0].points[:, 0]) == 99_999
    assert len(report.html) < len(evoboard.report(cart).html) + 50_000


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


def test_a_setpoint_is_drawn_over_the_sensor_that_follows_it(tmp_path):
    problem = evoboard.load_problem(evoboard.new(tmp_path / "arm")[0], robust=False)
    plant = Plant(problem)
    recording = record_case(plant, evoboard.compile(problem, "0").image, plant.cases(0)[0], 601)
    angle, speed, *_ = replay_of(problem, "0", recording, "", "").plots
    assert angle.marks[0].points[::2, 1] == pytest.approx(recording.states["target"], abs=1e-4)
    assert (angle.marks[0].label, speed.marks[0].label) == ("TARGET", "")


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


def test_a_board_is_set_against_the_simulator(tmp_path):
    options = SMALL | {"population": 8, "generations": 1, "port": "virtual", "out": tmp_path / "run"}
    report = evoboard.report(
        evoboard.evolve(evoboard.load_problem("ant", steps=40), **options), port="virtual"
    )
    assert "the same score" in section(report, "Evolved on a board").notes[0]
    agreement, timing = section(report, "On a board").notes
    assert "in 1 of 1 case" in agreement
    assert float(re.search(r"at most ([\d.]+)", timing)[1]) > 0


def test_a_run_on_a_machine_shows_its_log_and_timing(tmp_path):
    problem = evoboard.load_problem("cart", steps=20)
    options = {"port": "virtual", "rig": "sim-cart", "episodes": 3, "seed": 1, "workers": 1}
    result = evoboard.evolve_on_machine(problem, start_from=[problem.reference], out=tmp_path, **options)
    report = evoboard.report(tmp_path)
    assert [each.title for each in section(report, "Replay").replays][:2] == ["On the machine", "Median case"]
    dots = section(report, "On the machine").charts["machine"].marks[-1].points
    assert dots[:, 1].tolist() == [trial.cost for trial in result.trials]
    assert f"took {max(trial.worst_tick_us for trial in result.trials):,} µs" in report.html


@pytest.mark.parametrize("hits", [15, 89])
def test_effort_plots_its_curves_whether_or_not_a_run_succeeds(tmp_path, hits):
    command = f"effort ant --runs 4 --evaluations 100 --hits {hits} --baseline 50 --workers 1 --plot"
    assert CliRunner().invoke(app, [*command.split(), str(tmp_path / "effort.png")]).exit_code == 0
    with Image.open(tmp_path / "effort.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 50


def test_the_manuals_scene_draws_a_machine(tmp_path):
    root = Path(__file__).parents[2]
    method = re.search(r"def scene.*?(?=```)", (root / "docs/reports.md").read_text(), re.DOTALL)[0]
    method = method.replace('"x"', '"offset"').replace('"y"', '"left_speed"')
    source = evoboard.new(tmp_path / "robot", "line-follower")[0].read_text()
    (tmp_path / "robot.py").write_text(f"{source}\n{textwrap.indent(method, '    ')}")
    problem = evoboard.load_problem(tmp_path / "robot.py")
    plant, controller = Plant(problem), evoboard.load_controller("(LIST2 0.5 0.5)", problem)
    recording = record_case(plant, controller.image, plant.cases(0)[0], 50)
    (chart,) = replay_of(problem, controller.program, recording, "", "").scene
    assert chart.marks[0].points[:, 0].tolist() == recording.states["offset"].tolist()
