"""How a user is told of a mistake."""

import traceback

REMEDIES_FOR_A_MODULE = {
    "gym": "write `import gymnasium as gym`; the rest of an old environment can stay",
    "gymnasium": "install it with: pip install 'evoboard[gym]'",
    "control": "install it with: pip install 'evoboard[control]'",
}


class EvoboardError(Exception):
    """Bad input or a missing resource. The message is one line that names cause and remedy."""


class EvoboardWarning(UserWarning):
    """Something that a user must know to read a result rightly. The message is one line."""


def error_in_users_file(error: Exception, file: str) -> EvoboardError:
    """An exception that a user's code raised, as one line that points into their file."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    where = f"{file}, line {lines[-1]}" if lines else file
    cause = "" if isinstance(error, EvoboardError) else f"{type(error).__name__}: "
    remedy = REMEDIES_FOR_A_MODULE.get(str(error.name)) if isinstance(error, ModuleNotFoundError) else None
    return EvoboardError(f"{where}: {cause}{error}" + f"; {remedy}" * bool(remedy))
