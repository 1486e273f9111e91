"""Straight-line programs on many cases at once: image, graph, register code, vector interpreter."""
