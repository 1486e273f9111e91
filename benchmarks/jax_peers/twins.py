"""Two machines of benchmarks/machines in JAX, in 32-bit floats, with a case in each element of an array.

A case is drawn by Evoboard: its start, its parameters, and a tape of its disturbances and noise.
Commands run from -1 to 1 over an actuator's range, and readings are scaled to about 1.
"""

import jax
import jax.numpy as jnp

FAILURE_COST = 10.0


def moved(state, rates, seconds):
    return [each + seconds * rate for each, rate in zip(state, rates, strict=True)]


def scaled(twin, readings):
    return [each / size for each, size in zip(readings, twin.sizes, strict=True)]


class Swing:
    steps, inputs, outputs = 600, 5, 1
    sizes = 0.3, 1, 1, 1, 5
    bad_penalty = 1.2

    def start(self, case):
        return [case[name] for name in ("x", "v", "angle", "spin")]

    def sense(self, state, tape):
        x, v, angle, spin = state
        return scaled(self, (x, v, jnp.sin(angle), jnp.cos(angle), spin))

    def advance(self, state, case, tape, commands):
        _, v, angle, spin = state
        sine, cosine = jnp.sin(angle), jnp.cos(angle)
        pull = 0.2 * sine * (0.4 * spin * spin - 9.81 * cosine)
        push = (6 * commands[0] - 1.5 * v + pull) / (0.6 + 0.2 * sine * sine)
        return moved(state, (v, push, spin, (9.81 * sine - push * cosine) / 0.4 - 0.03 * spin), 0.01)

    def penalty(self, state):
        return 0.5 * (1 - jnp.cos(state[2])) + 0.2 * jnp.abs(state[0])

    def failed(self, state):
        return jnp.abs(state[0]) > 0.6


class Bicopter:
    """The last two numbers of its state are the thrusts that wait out the delay of one step."""

    steps, inputs, outputs = 250, 6, 2
    sizes = 1, 1, 0.5, 2, 2, 5
    bad_penalty = 6.0

    def start(self, case):
        return [*(case[name] for name in ("x", "y", "tilt", "vx", "vy", "spin")), *[0 * case["x"]] * 2]

    def sense(self, state, tape):
        x, y, tilt, vx, vy, spin = state[:6]
        return scaled(self, (x, y, tilt + tape["TILT"], vx, vy, spin + tape["SPIN"]))

    def advance(self, state, case, tape, commands):
        *now, left, right = state
        lift = (left + right) / case["mass"]
        turning = 0.1 * (right - left) / case["inertia"]

        def rates(at):
            sideways = tape["wind"] / case["mass"] - lift * jnp.sin(at[2])
            return *at[3:], sideways, lift * jnp.cos(at[2]) - 9.81, turning

        total = slopes = rates(now)
        for reach, weight in ((0.01, 2), (0.01, 2), (0.02, 1)):
            slopes = rates(moved(now, slopes, reach))
            total = moved(total, slopes, weight)
        return [*moved(now, total, 0.02 / 6), *(2.5 + 2.5 * each for each in commands)]

    def penalty(self, state):
        return jnp.sqrt(state[0] ** 2 + state[1] ** 2)

    def failed(self, state):
        return (jnp.maximum(jnp.abs(state[0]), jnp.abs(state[1])) > 5.5) | (jnp.abs(state[2]) > 3.5)


TWINS = {"swing": Swing(), "bicopter": Bicopter()}


def costs(twin, policy, case, tapes, hold, is_gentle=False):
    """Each case's, as a `Machine` scores it. The policy decides every `hold` steps.

    A gentle cost charges less for a failure, which can be easier to learn from.
    """
    state = twin.start(case)

    def decision(carried, tapes):
        state, total, steps, is_running = carried
        tape = [{name: each[at] for name, each in tapes.items()} for at in range(hold)]
        commands = [jnp.clip(each, -1, 1) for each in policy(twin.sense(state, tape[0]))]
        for each in tape:
            total += jnp.where(is_running, twin.penalty(state), 0)
            steps += is_running
            state = twin.advance(state, case, each, commands)
            is_running &= ~twin.failed(state)
        return (state, total, steps, is_running), None

    zeros, decisions = jnp.zeros_like(state[0]), twin.steps // hold
    tapes = {name: each.reshape(decisions, hold, -1) for name, each in tapes.items()}
    (_, total, steps, has_lasted), _ = jax.lax.scan(
        decision, (state, zeros, zeros, zeros == 0), tapes, decisions
    )
    missed = 1 - steps / twin.steps
    charge = twin.bad_penalty * (0.1 + missed) if is_gentle else FAILURE_COST * (1 + missed)
    return total / twin.steps + jnp.where(has_lasted, 0, charge)


def taken(arrays, places):
    """The cases at these places, of cases or of their tapes."""
    return {name: each[..., places] for name, each in arrays.items()}
