"""Reads and writes files: tables, maps, rigs, options, the user's modules and the cache."""
