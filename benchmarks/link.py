"""Lockstep against one text line per step, over a link shaped to 115,200 baud and a 4 ms round trip.

Both run the same images on the same interpreter and plant, for the same time, through pyserial.
"""

import sys
import time
from pathlib import Path

import numpy as np

import evoboard
from evoboard.board.deploy.flash import flash
from evoboard.board.lockstep import Lockstep
from evoboard.board.runtime.install import use_runtime
from evoboard.board.transport.connection import open_board
from evoboard.board.virtual import VirtualBoard
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.worlds import Worlds
from evoboard_sim.evaluator import Images
from evoboard_sim.problems import load_problem

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from cable import Cable
from populations import population

SECONDS = 8
WORK = [("cart", 1), ("cart", 50), ("ant", 200)]
TEXT_AGENT = """
import sys
from evoboard_vm import engine
program = engine.load({image!r})
memory = program.new_memory()
print('ready')
while True:
    for at, word in enumerate(sys.stdin.readline().split()):
        memory[3 + at] = int(word)
    program.tick(program.image, memory)
    print(*memory[program.first_output : program.first_output + program.outputs])
"""


def text_steps_per_second(board, plant, images, cases):
    """Loading a program is not timed, which favours the text lines."""
    worlds, slot = Worlds(plant, 1), np.zeros(1, np.int64)
    steps = spent = 0
    for image, case in ((image, case) for image in images for case in cases):
        board.connect()
        use_runtime(board)
        board.start(TEXT_AGENT.format(image=image))
        board.line.read_until(b"\n", 5)
        running = worlds.start(0, case)
        while running and spent < SECONDS:
            began = time.perf_counter()
            board.line.write(" ".join(map(str, worlds.sensors[0])).encode() + b"\n")
            outputs = [int(word) for word in board.line.read_until(b"\n", 5).split()]
            running = worlds.step(slot, np.array([outputs], np.int32))[0]
            spent += time.perf_counter() - began
            steps += 1
        if spent >= SECONDS:
            break
    return steps / spent


def compare_with_text_lines():
    print(f"{'work':<28}{'text lines':>12}{'lockstep':>12}{'ratio':>8}   (control steps per second)")
    with VirtualBoard(heap=64 * 1024) as virtual:
        with open_board(virtual.port) as board:
            use_runtime(board)
        for name, count in WORK:
            plant = Plant(load_problem(name))
            images, cases = population(plant.problem, name, count), plant.cases(1)
            with open_board(virtual.port) as board:
                Lockstep(plant, [board]).evaluate(Images.of(images[:1]), cases)  # Compiles the kernels.
            with Cable(virtual.port, 115_200, 0.004, buffer=128) as cable, open_board(cable.port) as board:
                framed = Lockstep(plant, [board]).steps_per_second(Images.of(images), cases, SECONDS)
                dropped = cable.dropped
                text = text_steps_per_second(board, plant, images, cases)
            work = f"{name}, {count} x {len(cases)} cases"
            print(f"{work:<28}{text:>12,.0f}{framed:>12,.0f}{framed / text:>8.1f}   {dropped} bytes dropped")


def time_flashing():
    with VirtualBoard() as virtual, Cable(virtual.port, 115_200, 0.004) as cable:
        for label, program in [("first flash, with the runtime", "X"), ("next controller", "V")]:
            controller = evoboard.compile("cart", program)
            began = time.perf_counter()
            flash(controller, cable.port)
            print(f"{label}: {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    compare_with_text_lines()
    time_flashing()
