"""What the demo shows of its swing-up. test_installation.py runs all of it."""

from evoboard.cli.demo import STEPS_PER_COLUMN, chart


def test_the_chart_has_a_star_for_each_moment_at_the_poles_height():
    heights = [each for each in (-1.0, 0.1, 0.95, 1.0) for _ in range(STEPS_PER_COLUMN)] + [1.0]
    assert chart(heights, 0.5 / STEPS_PER_COLUMN) == [
        "  upright |  ***",
        "          |",
        "    level | *",
        "          |",
        "  hanging |*",
        "      0 s +----- 2 s",
    ]
