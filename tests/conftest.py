import gc

from evoboard.cli import OBJECTS_BETWEEN_COLLECTIONS

# As in a command. At Python's own setting, a fifth of the translator's time goes to collecting.
gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
