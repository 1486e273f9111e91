"""A plant in a user's file, with trigonometry and two outputs, on one core beside DEAP.

Both run the same programs on the same cases. DEAP gets the plant twice: through the file's own methods, and
written out by hand in the loop, which is as fast as plain Python gets.
"""

import argparse
import math
from pathlib import Path
from typing import Any

from deap import gp

import deap_peer
from evaluation import STEP_TOLERANCE, sample_programs, timed
from evoboard.seeds import TRAINING, stream
from evoboard.trees.notation import to_text
from evoboard_sim.problems import load_problem


class ByHand(deap_peer.Reactive):
    def simulate(self, tree: Any) -> tuple[float, int]:
        drone, controller, sin, cos = self.problem, gp.compile(tree, self.primitives), math.sin, math.cos
        h, drag, is_euler = drone.period, drone.drag, drone.method == "euler"
        half, sixth, cost, total = h / 2, h / 6, 0.0, 0
        for start in self.starts:
            x, y, roll, vx, vy, spin = vars(start.state).values()
            steps = 0
            while steps < drone.steps and (away := abs(x) + abs(y)) <= 10:
                left, right = controller(x, y, roll, vx, vy, spin)
                left, right = min(max(left, -2.0), 2.0), min(max(right, -2.0), 2.0)
                lift, twist = 9.81 + (left + right) / drone.mass, (right - left) * drone.arm / drone.inertia
                cost, steps = cost + away, steps + 1
                ax, ay = -lift * sin(roll) - drag * vx, lift * cos(roll) - 9.81 - drag * vy
                turn = twist - drag * spin
                if is_euler:
                    x, y, roll = x + h * vx, y + h * vy, roll + h * spin
                    vx, vy, spin = vx + h * ax, vy + h * ay, spin + h * turn
                    continue
                u, v, w = dx, dy, droll = vx, vy, spin
                dvx, dvy, dspin = ax, ay, turn
                for reach, weight in ((half, 2.0), (half, 2.0), (h, 1.0)):
                    angle, u, v, w = roll + reach * w, vx + reach * ax, vy + reach * ay, spin + reach * turn
                    ax, ay = -lift * sin(angle) - drag * u, lift * cos(angle) - 9.81 - drag * v
                    turn = twist - drag * w
                    dx, dy, droll = dx + weight * u, dy + weight * v, droll + weight * w
                    dvx, dvy, dspin = dvx + weight * ax, dvy + weight * ay, dspin + weight * turn
                x, y, roll = x + sixth * dx, y + sixth * dy, roll + sixth * droll
                vx, vy, spin = vx + sixth * dvx, vy + sixth * dvy, spin + sixth * dspin
            total += steps
        return cost, total


def compare(method: str, count: int, seed: int) -> None:
    drone: Any = load_problem(Path(__file__).with_name("drone.py"))
    type(drone).method = method
    context, programs = sample_programs(drone, count, seed)
    texts = [to_text(context.breeder.language, programs.program(at)) for at in range(programs.total)]
    ours, our_seconds = timed(lambda: context.score(programs), 21)
    our_steps = int(ours.scores.steps.sum())
    for name, kind in (("the same file", deap_peer.Reactive), ("written out by hand", ByHand)):
        peer = kind(drone, stream(seed, TRAINING))
        trees = [peer.tree(text) for text in texts]
        steps, seconds = timed(lambda: sum(peer.simulate(tree)[1] for tree in trees))  # noqa: B023
        if abs(steps / our_steps - 1) > STEP_TOLERANCE:
            raise SystemExit(f"DEAP simulated {steps:,} steps and Evoboard {our_steps:,}")
        print(
            f"| {method} | {ours.sizes.mean():.0f} | {our_steps:,} | {our_seconds * 1e3:.2f} | {name} "
            f"| {steps:,} | {seconds * 1e3:,.0f} | **{seconds / our_seconds:.0f}** |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    print("| Method | Mean nodes | Steps | Evoboard, ms | DEAP's plant | Its steps | Its ms | Times faster |")
    print("|---" * 8 + "|")
    for method in ("rk4", "euler"):
        compare(method, options.programs, options.seed)


if __name__ == "__main__":
    main()
