import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from commands import facts, run

ROOT = Path(__file__).parents[2]
OPTIMAL = "(GT (* -1 X) (* V (ABS V)))"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_loads_nothing_heavy():
    script = "import sys, evoboard.cli; print({'numba', 'numpy', 'llvmlite'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_compile_show_and_score(capsys):
    assert facts(capsys, "compile", "cart", OPTIMAL, "-o", "rule.evb")["bytes"] == 30
    assert facts(capsys, "show", "rule.evb")["program"] == OPTIMAL
    assert "LOAD X" in run(capsys, "show", OPTIMAL, "--problem", "cart")[1]
    score = facts(capsys, "score", "cart", "rule.evb", "--cases", 30)
    assert (score["hits"], score["cases"]) == (30, 30)
    assert facts(capsys, "score", "cart", "rule.evb", "--cases", 30, "--port", "virtual") == score
    assert facts(capsys, "score", "cart", "rule.evb", "--set", "Steps=1")["raw"] == pytest.approx(
        0.4, abs=0.05
    )


def test_problems(capsys):
    assert {"cart", "ant", "wall"} <= {each["name"] for each in facts(capsys, "problems")["problems"]}
    assert facts(capsys, "problems", "ant", "--set", "trail=los-altos")["parameters"]["steps"] == 3000
    assert "X (-40 to 40 m)" in run(capsys, "problems", "cart")[1]


def test_evolve_takes_settings_from_a_file_and_options_and_never_reuses_a_folder(capsys):
    Path("search.toml").write_bytes(
        '\ufeffPreset = "Koza"\r\npopulation = 40\r\ngenerations = 9\r\nmax-depth = 8\r\n'.encode()
    )
    arguments = (
        "evolve",
        "ant",
        "--settings",
        "search.toml",
        "--option",
        "population=20",
        "--generations",
        3,
    )
    result = facts(capsys, *arguments)
    assert result["evaluations"] == 60 and {"raw", "hits", "cases", "program", "size", "bytes"} <= set(result)
    assert json.loads(Path("runs/ant-1/run.json").read_text())["settings"]["max_depth"] == 8
    assert "best.evb" in run(capsys, *arguments)[1] and Path("runs/ant-2/best.evb").exists()
    assert facts(capsys, "score", "ant", "runs/ant-1")["raw"] == result["raw"]


def test_evolve_on_a_board_equals_the_simulator(capsys):
    arguments = ("evolve", "cart", "--seed", 1, "--population", 12, "--generations", 3, "--option", "cases=2")
    on_board, simulated = facts(capsys, *arguments, "--port", "virtual"), facts(capsys, *arguments)
    assert (on_board["front"], on_board["evaluations"]) == (simulated["front"], simulated["evaluations"])


def test_effort(capsys):
    measured = facts(capsys, "effort", "majority", "--runs", 5, "--preset", "koza", "--baseline", 100)
    assert measured["runs"] == 5 and measured["effort"] == min(point["effort"] for point in measured["curve"])
    assert "95% interval" in run(capsys, "effort", "ant", "--runs", 2, "--evaluations", 100)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("score", "kart", "X"), "unknown problem 'kart'"),
        (("score", "cart", "missing.evb"), "cannot read missing.evb"),
        (("score", "cart", "X", "--set", "mas=2"), "did you mean mass"),
        (("score", "cart", "X", "--set", "mass=heavy"), "mass must be a finite number"),
        (("score", "cart", "X", "--set", "mass"), "write KEY=VALUE"),
        (("score", "cart", "X", "--cases", 10**9), "between 1 and 1,000,000"),
        (("score", "cart", "X", "--seed", -1), "seed must be 0 or more"),
        (("show", "(+ X V)"), "give --problem"),
        (("compile", "cart", "X", "-o", "nowhere/x.evb"), "cannot write"),
        (("evolve", "cart", "--population", 0), "population must be between 1"),
        (("evolve", "cart", "--preset", "kozza"), "one of default, koza"),
        (("evolve", "cart", "--option", "functions=+ SINE"), "did you mean SIN"),
        (("evolve", "cart", "--generations", "many"), "Invalid value for '--generations'"),
        (("score", "cart"), "Missing argument"),
        (("score", "cart", "X", "--set", "mass=0"), "mass must be above 0"),
        (("evolve", "cart", "--islands", 2, "--scheduler", "nonsense://x"), "no Dask scheduler"),
        (("evolve", "cart", "--resume"), "give it with --out"),
        (("evolve", "cart", "--workers", 0), "workers must be between 1"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(capsys, arguments, message):
    status, output = run(capsys, *arguments)
    assert message in status and "\n" not in status and output == ""
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("folder", "forbidden"), [("sim", {"evoboard"}), ("device", {"evoboard", "evoboard_sim", "numpy"})]
)
def test_imports_run_from_host_to_sim_to_device(folder, forbidden):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            modules = (
                [alias.name for alias in node.names]
                if isinstance(node, ast.Import)
                else [getattr(node, "module", "")]
            )
            assert not {str(module).split(".")[0] for module in modules} & forbidden, path
