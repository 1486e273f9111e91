"""A module here, named like a built-in problem's, draws it with `scene(problem, states) -> list[Chart]`.

`states` has a row per frame and the fields of the problem's state. See docs/reports.md.
"""
