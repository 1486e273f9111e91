"""The one exception that stands for a user's mistake."""


class EvoboardError(Exception):
    """Bad input or a missing resource. The message is one line that names cause and remedy."""
