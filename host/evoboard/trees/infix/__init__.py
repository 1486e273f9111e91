"""Programs as formulas, printed and read back.

Between a program and its text lies the *written tree*. Its forms are operators, named by their symbols or
lower-case keywords, calls, which are `bracketed`, and plain names and numbers.
"""
