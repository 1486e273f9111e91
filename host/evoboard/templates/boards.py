"""The boards that `new` writes a rig for. A template names a pin by its number on the Pico: `$pin14`."""

from evoboard_sim.errors import EvoboardError

# Each role's pin on a Pico, an ESP32 and an ESP32-S3. None pulses during a start or chooses the boot mode.
PINS = (
    *((2, 18, 11), (3, 19, 12)),  # An encoder, or a probe.
    *((4, 21, 8), (5, 22, 9)),  # SDA and SCL.
    *((6, 18, 11), (7, 19, 12), (8, 23, 13), (9, 4, 14)),  # Two encoders, in place of the one.
    (10, 27, 21),  # A button.
    *((12, 32, 17), (13, 33, 18), (14, 25, 15), (15, 26, 16)),  # Motors.
    *((26, 34, 4), (27, 35, 5), (28, 36, 6)),  # Analogue inputs.
)
BOARDS = {"pico": "a Raspberry Pi Pico", "esp32": "an ESP32", "esp32-s3": "an ESP32-S3"}


def board_names(board: str) -> dict[str, str]:
    """What a rig's template says for `$board` and for each pin."""
    if board.lower() not in BOARDS:
        raise EvoboardError(f"there is no board {board!r}; give one of {', '.join(BOARDS)}")
    column = list(BOARDS).index(board.lower())
    return {"board": BOARDS[board.lower()], **{f"pin{row[0]}": str(row[column]) for row in PINS}}
