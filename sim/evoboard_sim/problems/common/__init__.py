"""Worlds and physics that built-in problems are made of. Nothing here is a problem itself."""
