"""What is asked of a controller beyond its training cases."""
