"""A problem file from a log, for a machine that has no model yet."""
