"""The functions of Python, `math` and NumPy that a plant may call."""
