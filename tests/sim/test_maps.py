import pytest

import evoboard
from evoboard import EvoboardError

TRAIL = ".##.\n..#.\n..#.\n"
EATER = "(IF-FOOD-AHEAD (MOVE) (RIGHT))"


def ant_on(tmp_path, data):
    (tmp_path / "trail.txt").write_bytes(data if isinstance(data, bytes) else data.encode())
    return evoboard.load_problem("ant", trail=tmp_path / "trail.txt")


@pytest.mark.parametrize(
    "text",
    [
        TRAIL,
        TRAIL.replace("\n", "\r\n"),
        TRAIL.replace("\n", "\r"),
        "\ufeff" + TRAIL,
        "\n" + TRAIL + "\n  \n",
        TRAIL.strip(),
        "\n".join(",".join(row) for row in TRAIL.split()),
    ],
)
def test_a_trail_reads_the_same_however_it_was_saved(tmp_path, text):
    score = evoboard.score(ant_on(tmp_path, text), EATER)
    assert (score.raw, score.steps) == (4, 5)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (".##.\n..#\n", "line 2: 3 cells, but the first row has 4"),
        (".#x.\n", "line 1: unexpected 'x'"),
        ("....\n", "no food"),
        ("", "between 1 and 512"),
        ("#" * 513, "between 1 and 512"),
        (TRAIL.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_trail_is_named(tmp_path, data, message):
    with pytest.raises(EvoboardError, match=message):
        ant_on(tmp_path, data)


def test_a_room_needs_no_border(tmp_path):
    floor = ["......", "......", "......", "......", "....##"]
    (tmp_path / "bare.txt").write_text("\n".join(floor))
    (tmp_path / "walled.txt").write_text(
        "\n".join(["#" * 8, *(f"#{row}#".replace(".", "O") for row in floor), "#" * 8])
    )
    bare, walled = (
        evoboard.load_problem("wall", room=tmp_path / name) for name in ("bare.txt", "walled.txt")
    )
    assert bare.edge_tiles == 18
    assert evoboard.score(bare, bare.reference) == evoboard.score(walled, bare.reference)


def test_a_start_inside_a_wall_is_refused():
    with pytest.raises(EvoboardError, match="not on the floor; set x and y"):
        evoboard.score(evoboard.load_problem("wall", x=11, y=2), "(MF)")
