"""Says what went wrong in a rig file, and on which of its lines."""

import io
import sys

from evoboard_vm.drivers import RigError

# How a traceback names the code that `exec` ran: the rig file, and the functions of its signal path.
FRAME = '  File "<string>", line '
GENERATED = ", in path_"


def cause_of(error: Exception) -> str:
    if isinstance(error, RigError):
        return str(error)
    report = io.StringIO()
    sys.print_exception(error, report)
    frames = [
        line for line in report.getvalue().split("\n") if line.startswith(FRAME) and GENERATED not in line
    ]
    where = "line %s: " % frames[-1][len(FRAME) :].split(",")[0] if frames else ""
    return "%s%s: %s" % (where, type(error).__name__, error)
