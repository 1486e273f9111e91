"""The device package on a board: building its files, installing them, and the framed link to it."""
