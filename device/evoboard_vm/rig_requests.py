"""What the host asks of a rig's session, in the usual order. Lists are JSON."""

OPEN = 32  # a bound rig file -> nothing
READ = 33  # nothing -> [what keeps the rig from being ready, readings]
LOAD = 34  # an image -> [controller's us, rig's us, budget us, interpreter, link's us]
PREPARE = 35  # [ticks, seed, heed the ready ranges] -> the log's stride
ARM = 36  # nothing -> what keeps the rig from being ready; if nothing does, the episode starts
RESULT = 37  # nothing -> null while it runs, then [fault, figures, words in the log]
FETCH = 38  # a position in the log -> little-endian words
STOP = 39  # nothing -> nothing; a running episode ends at once, and keeps its log

FETCH_WORDS = 64
CLOCK_MASK = 0x3FFFFFFF
SILENT_HOST = "the host fell silent"
STOPPED = "stopped by the host"
# Starts each line that a standalone controller prints.
REPORT = "evoboard: "
