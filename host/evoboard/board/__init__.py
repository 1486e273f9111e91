"""The path from a PC to a board: ports, the REPL, the framed link, lockstep scoring and flashing."""
