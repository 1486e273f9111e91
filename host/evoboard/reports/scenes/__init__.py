"""A module here, named like a built-in problem's, draws it with `scene(problem, states)`.

That is a problem's own `scene` method, kept here so that the simulator needs no drawing code.
"""
