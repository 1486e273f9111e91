"""Two-player problems, and the co-evolution of a population for each player."""
