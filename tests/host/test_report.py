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
from evoboard.reports.comparison import Comparison, replays
from evoboard.reports.curves import cost_axis, generation_charts
from evoboard.reports.drawing import PALETTE, Axis, Chart, Mark, xy
from evoboard.reports.measure import Measure
from evoboard.reports.pictures import save_png
from evoboard.reports.rival import Rival
from evoboard.reports.svg import lay_out
from evoboard.reports.tree import MOST_NODES, tree_chart
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import COST, STEPS, Images
from evoboard_sim.problems.arm import TARGETS
from evoboard_sim.simulation import simulation_of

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
    name = score_unit = {MARKUP!r}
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
RELEASED_SCENE = """
def scene(self, states):
    from evoboard.reports.drawing import Chart, Mark, box, growing, moving, placed, xy

    x, y = states["x"], states["y"]
    path = growing(Mark(xy(x, y), "blue"))
    robot = moving(placed(box(-0.1, -0.05, 0.1, 0.05), x, y, states["heading"]), "orange")
    return [Chart("From above", [path, robot], to_scale=True)]
```"""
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


def compared(problem, program, rival=None, cases=1):
    simulation = simulation_of(problem, 1)
    rival = rival and Rival("baseline", evoboard.compile(problem, rival))
    return Comparison.run(
        simulation, simulation.cases(0, cases), "some", evoboard.compile(problem, program), rival
    )


def first_replay(problem, program, rival=None):
    return replays(compared(problem, program, rival), Measure())[0]


def moves(chart):
    """Whether something in it is elsewhere in the last frame than in the first."""
    ends = [
        [mark.points[slice(*mark.spans[at])] for at in (0, -1)]
        for mark in chart.marks
        if mark.spans is not None
    ]
    return any(a.shape == b.shape and not np.allclose(a, b, equal_nan=True) for a, b in ends)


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


LAWS = {
    "acrobot": "SPIN2",
    "box": "(MF)",
    "cartpole": "(+ ANGLE SPIN)",
    "mountain_car": "V",
    "mountain_car_continuous": "(* 100 V)",
    "pendulum": "SPIN",
}


@pytest.mark.parametrize("name", [each.name for each in pkgutil.iter_modules(scenes.__path__)])
def test_a_scene_shows_the_very_case_that_was_scored(name):
    problem = evoboard.load_problem(name.replace("_", "-"))
    comparison = compared(problem, LAWS.get(name, problem.reference), cases=3)
    recording = comparison.record(comparison.controller, 0)
    scores = comparison.simulation.evaluate(Images.of([comparison.controller.image]), comparison.cases[:1])
    assert recording.outcome[COST] == scores.cost[0]
    assert recording.ticks[-1] == recording.outcome[STEPS] == scores.steps[0]
    assert recording.states[0] == comparison.simulation.plant.states(comparison.cases)[0]
    replay = replays(comparison, Measure())[0]
    assert replay.scene
    for chart in replay.scene:
        animated = [stroke for stroke in lay_out(chart).strokes if stroke.spans]
        assert {len(stroke.mark.spans) for stroke in animated} == {len(replay.timeline.clock)}
        assert moves(chart)


@pytest.mark.parametrize(
    ("example", "law"),
    [("arm", "2"), ("balancer", "(LIST2 (* 5 TILT) 0.1)"), ("line-follower", "(LIST2 0.3 0.3)")],
)
def test_a_templates_robot_moves(tmp_path, example, law):
    replay = first_replay(evoboard.load_problem(evoboard.new(tmp_path / "robot", example)[0]), law)
    assert replay.scene
    assert all(map(moves, replay.scene))


def test_the_drawn_arm_reaches_where_the_plant_says():
    arm = evoboard.load_problem("arm")
    (replay,) = replays(compared(arm, arm.reference, cases=25), Measure())
    links = next(mark for mark in replay.scene[0].marks if mark.style == "line")
    assert links.points[2::3] == pytest.approx(np.array(TARGETS), abs=0.01)


def test_a_long_case_is_thinned_without_hiding_a_spike(tmp_path):
    (tmp_path / "tank.py").write_text(TANK)
    replay = first_replay(evoboard.load_problem(tmp_path / "tank.py", steps=60_000), "0")
    assert replay.timeline.times.tolist() == list(range(0, 60_001, 100))
    band, line, _ = replay.plots[0].marks
    assert band.points[:, 1].max() == 77 > line.points[:, 1].max()


def test_a_case_that_diverges_is_drawn_as_far_as_it_can_be(tmp_path):
    (tmp_path / "tank.py").write_text(TANK.replace("0.9 *", "1e30 *"))
    report = evoboard.report("0", problem=tmp_path / "tank.py")
    assert report.content.answer.verdict == "No: the plant diverges under it."
    replay = section(report, "Replay").replays[0]
    assert "diverged" in replay.caption
    strokes = [stroke for chart in (*replay.scene, *replay.plots) for stroke in lay_out(chart).strokes]
    assert not any(re.search("nan|inf", stroke.path + stroke.steps) for stroke in strokes)


def test_the_overlay_keeps_time_with_a_case_of_another_length():
    problem = evoboard.load_problem("mountain-car-continuous")
    idle, quick = "0", "(* 100 V)"
    for own, other in ((idle, quick), (quick, idle)):
        replay, alone = first_replay(problem, own, other), first_replay(problem, other)
        ghost = next(mark for mark in replay.scene[0].marks if mark.is_overlay)
        car = next(mark for mark in alone.scene[0].marks if mark.colour == "blue")
        frame, same_time = (each.timeline.times.tolist().index(40) for each in (replay, alone))
        assert len(ghost.spans) == len(replay.timeline.times) != len(alone.timeline.times)
        assert ghost.points[slice(*ghost.spans[frame])] == pytest.approx(
            car.points[slice(*car.spans[same_time])]
        )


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
        document.querySelectorAll("nav input")[1].click();
        return {start, end, label, played, hidden: [median.hidden, worst.hidden],
                loaded: performance.getEntriesByType("resource").length};"""
    found = in_browser(report.html, script, tmp_path)
    assert found["start"][0] == "0.00 s"
    assert found["start"][1] != found["end"][1]
    assert (found["label"], found["played"]) == ("Pause", found["end"])
    assert (found["hidden"], found["loaded"]) == ([True, False], 0)
    assert section(report, "Replay").replays[1].timeline.clock[-1] == f"{cart.test.worst_case_cost:.2f} s"


def test_markup_in_names_stays_text(tank, tmp_path):
    report = evoboard.report(tank.folder)
    script = """return {title: document.title, heading: document.querySelector("h1").textContent,
        images: document.images.length, scripts: document.scripts.length,
        readout: document.querySelector("figure output").textContent,
        column: document.querySelector("[data-heading*=mean]").dataset.heading,
        scene: document.querySelector("figcaption b").textContent};"""
    found = in_browser(report.html, script, tmp_path)
    assert found["heading"] == found["scene"] == MARKUP
    assert found["title"].startswith(MARKUP)
    assert found["readout"].endswith(MARKUP)
    assert (found["images"], found["scripts"]) == (0, 2)
    assert MARKUP in found["column"]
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


def test_setpoints_and_the_rigs_limits_are_drawn(tmp_path):
    comparison = compared(
        evoboard.load_problem(evoboard.new(tmp_path / "arm")[0], robust=False), "(* 3 TARGET)"
    )
    targets = comparison.record(comparison.controller, 0).states["target"]
    angle, speed, _, volts = replays(comparison, Measure())[0].plots
    assert angle.marks[0].points[::2, 1] == pytest.approx(targets, abs=1e-4)
    assert [mark.label for mark in angle.marks if mark.label] == ["TARGET", "trips at ±2"]
    assert not any(mark.label for mark in speed.marks)
    assert np.nanmax(volts.marks[-1].points[:, 1]) == 5


def test_a_cost_of_zero_stays_on_a_logarithmic_chart():
    marks = [Mark(xy([1, 2, 3], [900, 1, 0]), "blue", "dots")]
    sheet = lay_out(Chart("", marks, Axis("bytes"), cost_axis(marks)))
    heights = [float(each) for each in re.findall(r",([-\d.]+)h0", sheet.strokes[0].path)]
    assert heights[0] < heights[1] < heights[2] < sheet.frame[1] + sheet.frame[3]
    assert sheet.y_ticks[0] == (heights[2], "0")


def test_the_front_lists_each_file_with_its_failures(cart):
    (table,) = section(evoboard.report(cart.folder), "Front").tables
    assert list(table.columns)[:4] == ["bytes", "mean score (s, lower is better)", "failures", "formula"]
    for (size, _, failures, formula, *_, file), member in zip(table.rows, cart.front, strict=True):
        assert evoboard.Controller.load(cart.folder / file) == member.controller
        assert (int(size), formula) == (len(member.controller.image), evoboard.formula(member.controller))
        assert failures.startswith(f"{member.validation.cases - member.validation.hits:,} of")


def test_a_hand_written_law_gets_a_page_beside_it(tmp_path):
    (tmp_path / "law.lisp").write_text("(- (- 0 X) V)")
    command = ["report", str(tmp_path / "law.lisp"), "--json"]
    ran = CliRunner().invoke(app, [*command, "--problem", "cart", "--set", "steps=60"])
    assert json.loads(ran.stdout)["answer"].startswith("No: it fails in")
    assert "is better" in (tmp_path / "law.html").read_text()
    with pytest.raises(EvoboardError, match="--problem"):
        evoboard.report(tmp_path / "law.lisp")


@pytest.mark.parametrize(
    ("law", "verdict"),
    [
        ("6", "No: it fails in"),
        ("(* 30 (INTEGRAL (- TARGET ANGLE)))", "No: "),
        ("(* 2 TARGET)", "Prefer the baseline"),
        ("baseline", "Yes"),
    ],
)
def test_the_answer_follows_the_evidence(tmp_path, law, verdict):
    problem = evoboard.load_problem(evoboard.new(tmp_path / "arm")[0], steps=100)
    answer = evoboard.report(law, problem=problem).content.answer
    checks = {each.name: each for each in answer.checks}
    assert answer.verdict.startswith(verdict)
    assert (checks["Failure rate"].figure == "100%") == (law == "6")
    assert (checks["Where the baseline is better"].figure == "in no case") == (law == "baseline")


def test_just_the_functions_that_the_formula_shows_are_explained(tmp_path):
    switching = evoboard.report("(GT (* -1 X) (* V (ABS V)))", problem="cart").content
    assert list(switching.glossary) == ["abs(a)"]
    arm = evoboard.load_problem(evoboard.new(tmp_path / "arm")[0], steps=100)
    smoothing = evoboard.report("(LOWPASS TARGET 0.1)", problem=arm)
    assert set(smoothing.content.glossary) == {"lowpass(a, b)", "clip(a, b, c)"}
    assert "time constant" in smoothing.html


def test_the_direction_of_a_raw_score_is_told_from_the_costs(tmp_path):
    (tmp_path / "tank.py").write_text(
        f"{TANK}    def raw(self, state):\n        return 5 - abs(state.level)\n"
    )
    answer = evoboard.report("0.5", problem=tmp_path / "tank.py").content.answer
    assert "higher is better" in answer.checks[1].detail
    assert answer.checks[0].figure == "not counted"


def test_nothing_sticks_out_of_a_narrow_page(tank, cart, tmp_path):
    script = """
        const frame = Object.assign(document.createElement("iframe"), {srcdoc: PAGE, width: 360});
        await new Promise(resolve => { frame.onload = resolve; document.body.append(frame); });
        const page = frame.contentDocument, box = each => each.getBoundingClientRect();
        const isOutside = (part, whole) => box(part).width
            && (box(part).left < box(whole).left - 1 || box(part).right > box(whole).right + 1);
        const parts = [...page.querySelectorAll("section :not(svg *, option)")];
        return [...parts.filter(each => isOutside(each, each.closest("section"))),
                ...parts.filter(each => each.clientWidth && each.scrollWidth > each.clientWidth + 1),
                ...[...page.querySelectorAll("text")].filter(each => isOutside(each, each.closest("figure"))),
               ].map(each => each.outerHTML.slice(0, 80));"""
    for run in (tank, cart):
        page = json.dumps(evoboard.report(run.folder).html).replace("<", "\\u003c")
        assert in_browser("<body>", script.replace("PAGE", page), tmp_path) == []


def test_the_picture_follows_controls_that_the_browser_restores(cart, tmp_path):
    script = """
        const [median, worst] = document.querySelectorAll(".replay");
        median.querySelector("input").value = 0;
        document.querySelectorAll("nav input")[1].checked = true;
        worst.querySelector(".compare input").checked = false;
        dispatchEvent(new Event("pageshow"));
        await new Promise(resolve => setTimeout(resolve, 100));
        const shown = replay => getComputedStyle(replay.querySelector(".overlay")).display;
        return [median.querySelector("output").textContent, worst.hidden, shown(median), shown(worst)];"""
    assert in_browser(evoboard.report(cart).html, script, tmp_path) == ["0.00 s", False, "inline", "none"]


def test_the_speed_control_sets_the_pace(cart, tmp_path):
    script = """
        const worst = document.querySelectorAll(".replay")[1], speed = worst.querySelector("select");
        document.querySelectorAll("nav input")[1].click();
        speed.value = [...speed.options].find(each => each.text.startsWith("1/2")).value;
        worst.querySelector("button").click();
        await new Promise(resolve => setTimeout(resolve, 2000));
        return parseFloat(worst.querySelector("output").textContent);"""
    assert in_browser(evoboard.report(cart).html, script, tmp_path) == pytest.approx(1, abs=0.1)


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


def with_scene(folder, method):
    source = evoboard.new(folder / "robot", "line-follower")[0].read_text()
    method = method.replace('"x"', '"offset"').replace('"y"', '"left_speed"')
    (folder / "robot.py").write_text(f"{source}\n{textwrap.indent(method, '    ')}")
    return evoboard.load_problem(folder / "robot.py")


@pytest.mark.parametrize(
    "manual",
    [RELEASED_SCENE, (Path(__file__).parents[2] / "docs/reports.md").read_text()],
    ids=["released", "today"],
)
def test_the_manuals_scene_draws_a_machine(tmp_path, manual):
    problem = with_scene(tmp_path, re.search(r"def scene.*?(?=```)", manual, re.DOTALL)[0])
    comparison = compared(problem, "(LIST2 0.5 0.5)", "(LIST2 0.2 0.3)")
    (chart,) = replays(comparison, Measure())[0].scene
    trail = next(mark for mark in chart.marks if mark.colour == "blue")
    assert (
        trail.points[:, 0].tolist() == comparison.record(comparison.controller, 0).states["offset"].tolist()
    )
    assert sum(mark.is_overlay for mark in chart.marks) == 2


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("Scene('').disc((0, 0), 1, colour='pink')", "robot.py.*no colour 'pink'"),
        ("Scene('')", "must return a Scene"),
    ],
)
def test_a_faulty_scene_gets_one_line(tmp_path, line, complaint):
    problem = with_scene(tmp_path, f"def scene(self, states):\n    from evoboard import Scene\n    {line}\n")
    with pytest.raises(EvoboardError, match=complaint):
        first_replay(problem, "(LIST2 0.5 0.5)")
