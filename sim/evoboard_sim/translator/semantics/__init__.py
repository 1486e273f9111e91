"""What Python's and NumPy's operations mean, for each kind of thing."""
