"""Programs as flat prefix trees: their primitives, their text and their bytecode."""
