import json
import os
import re
import select
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import evoboard
from evoboard.board.virtual import VirtualBoard
from evoboard.cli.board import board_app, flash
from evoboard_sim.errors import EvoboardError

app = typer.Typer()
app.command()(flash)
app.add_typer(board_app, name="board")


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


@pytest.fixture
def kept_port(tmp_path):
    command = [sys.executable, "-c", "from evoboard.cli.board import board_app; board_app()"]
    with subprocess.Popen([*command, "virtual", "--folder", tmp_path], stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.terminate()
    assert process.returncode == 0


def test_the_life_of_a_board(kept_port, tmp_path):
    port = ("--port", kept_port)
    assert run("board", "info", *port, "--json")["controller"] is None
    assert not list(tmp_path.iterdir())
    first = run("flash", "(* -1 X)", "--problem", "cart", *port, "--json")
    assert first["verified"]
    assert (tmp_path / first["path"]).stat().st_size == first["bytes"]
    assert "drives nothing" in run("flash", "(MOVE)", "--problem", "ant", "--set", "steps=400", *port)
    assert "previous cart controller" in run("board", "rollback", *port)
    assert f"cart, {first['bytes']} bytes" in run("board", "info", *port)
    tested = run("board", "selftest", *port, "--json")
    assert tested["passed"]
    assert sum(check["steps"] for check in tested["checks"]) > 500
    assert run("board", "uninstall", *port, "--json") == {"removed": True}
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("verdict", [None, "failed: wind-up"])
def test_flashing_for_a_rig_shows_the_verdict_where_it_is_known(verdict, tmp_path):
    replace(evoboard.compile("cart", "-X"), verdict=verdict).save(tmp_path / "law.evb")
    command = ["flash", str(tmp_path / "law.evb"), "--port", "virtual", "--rig", "sim-cart", "--json"]
    ran = CliRunner().invoke(app, command, catch_exceptions=False)
    assert json.loads(ran.stdout)["verdict"] == verdict
    assert re.findall(r"Audit (.*)\.", ran.stderr) == ([verdict] if verdict else [])


def test_flashing_through_a_pyserial_url():
    def forward(server, terminal):
        while True:
            try:
                client = server.accept()[0]
            except OSError:
                return
            with client:
                while True:
                    if client in select.select([client, terminal], [], [])[0]:
                        if not client.recv(1, socket.MSG_PEEK):
                            break
                        os.write(terminal.fileno(), client.recv(4096))
                    else:
                        client.sendall(terminal.read(4096))

    with VirtualBoard() as virtual, socket.create_server(("127.0.0.1", 0)) as server:
        run("flash", "X", "--problem", "cart", "--port", virtual.port)
        with os.fdopen(os.open(virtual.port, os.O_RDWR | os.O_NOCTTY), "r+b", buffering=0) as terminal:
            threading.Thread(target=forward, args=(server, terminal), daemon=True).start()
            url = f"socket://127.0.0.1:{server.getsockname()[1]}"
            assert run("flash", "V", "--problem", "cart", "--port", url, "--json")["files_written"] == 2


@pytest.mark.parametrize(("page", "printed"), [("boards.md", r"raw .*\nviper"), ("rigs.md", r"3\.\d+")])
def test_the_manuals_python_examples(page, printed, capsys):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    (example,) = re.findall(r"```python\n(import evoboard\n.*?)```", text, re.DOTALL)
    exec(example.replace('"auto"', '"virtual"'), {})
    assert re.match(printed, capsys.readouterr().out)


def test_list_gives_json():
    assert isinstance(run("board", "list", "--json")["ports"], list)


def test_a_bad_heap_is_refused():
    with pytest.raises(EvoboardError, match="heap between"):
        run("board", "virtual", "--heap", "1")
