"""Controllers that stay on a board: flashing, rolling back, and seeing what is there."""
