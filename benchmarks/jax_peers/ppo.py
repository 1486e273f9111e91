"""PPO with a clipped objective and GAE. A rollout and its updates are one jitted call."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jax_peers.twins import taken

CLIP, GAE_LAMBDA, MOST_GRADIENT = 0.2, 0.95, 0.5


def layers(rng, sizes, last_gain):
    gains = [*[1.0] * (len(sizes) - 2), last_gain]
    return [
        (
            jnp.asarray(rng.normal(0, gain / rows**0.5, (rows, columns)), jnp.float32),
            np.zeros(columns, np.float32),
        )
        for (rows, columns), gain in zip(itertools.pairwise(sizes), gains, strict=True)
    ]


def forward(network, signals):
    for weights, biases in network[:-1]:
        signals = jnp.tanh(signals @ weights + biases)
    return signals @ network[-1][0] + network[-1][1]


def log_density(weights, readings, actions):
    deviations = (actions - forward(weights["actor"], readings)) * jnp.exp(-weights["log_spread"])
    return (-0.5 * deviations**2 - weights["log_spread"]).sum(axis=-1)


def loss(weights, batch):
    readings, actions, old_density, advantages, returns = batch
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    ratio = jnp.exp(log_density(weights, readings, actions) - old_density)
    gain = jnp.minimum(ratio * advantages, ratio.clip(1 - CLIP, 1 + CLIP) * advantages).mean()
    return 0.5 * ((forward(weights["critic"], readings)[:, 0] - returns) ** 2).mean() - gain


class Learner:
    """An actor and a critic, each of two tanh layers."""

    def __init__(
        self, twin, hidden=32, lanes=128, horizon=32, epochs=4, batches=8, rate=3e-3, discount=0.98, hold=5
    ):
        self.twin, self.hold, self.hidden = twin, hold, hidden
        self.lanes, self.horizon, self.epochs, self.batches = lanes, horizon, epochs, batches
        self.discount = discount
        self.optimiser = optax.chain(optax.clip_by_global_norm(MOST_GRADIENT), optax.adam(rate))

    def policy(self, weights, readings):
        return list(forward(weights["actor"], jnp.stack(readings, axis=-1)).T)

    def rounds(self, case, tapes, seed):
        """Yields the weights after each update."""
        rng, twin = np.random.default_rng(seed), self.twin
        sizes = twin.inputs, self.hidden, self.hidden
        weights = {
            "actor": layers(rng, (*sizes, twin.outputs), 0.01),
            "critic": layers(rng, (*sizes, 1), 1.0),
            "log_spread": np.full(twin.outputs, -0.5, np.float32),
        }
        count, samples = len(case["x"]), self.lanes * self.horizon
        places = rng.integers(count, size=self.lanes, dtype=np.int32)
        # The first episodes are cut to different lengths, so that they do not all end together.
        ticks = self.hold * rng.integers(twin.steps // self.hold, size=self.lanes, dtype=np.int32)
        worlds = twin.start(taken(jax.device_get(case), places)), places, ticks
        carried, update = (weights, jax.jit(self.optimiser.init)(weights), worlds), jax.jit(self.update)
        while True:
            # NumPy's random numbers cost less than compiling JAX's.
            noise = rng.standard_normal((self.horizon, self.lanes, twin.outputs), np.float32)
            fresh = rng.integers(count, size=(self.horizon, self.lanes))
            orders = np.array([rng.permutation(samples) for _ in range(self.epochs)])
            carried = update(
                *carried, (noise, fresh), orders.reshape(-1, samples // self.batches), case, tapes
            )
            yield jax.block_until_ready(carried[0])

    def update(self, weights, moments, worlds, draws, minibatches, case, tapes):
        worlds, (readings, actions, rewards, has_failed, is_late) = jax.lax.scan(
            lambda worlds, draw: self.decision(weights, worlds, *draw, case, tapes), worlds, draws
        )
        seen = jnp.concatenate([readings, self.readings(worlds, tapes)[None]])
        values = forward(weights["critic"], seen)[..., 0]
        # The end of a case's time is no end of its task, so its last value stands in for the next.
        following = jnp.where(has_failed, 0, jnp.where(is_late, values[:-1], values[1:]))
        surprises = rewards + self.discount * following - values[:-1]

        def back(later, step):
            advantage = step[0] + self.discount * GAE_LAMBDA * jnp.where(step[1], 0, later)
            return advantage, advantage

        _, advantages = jax.lax.scan(back, 0 * rewards[0], (surprises, has_failed | is_late), reverse=True)
        samples = (
            readings,
            actions,
            log_density(weights, readings, actions),
            advantages,
            advantages + values[:-1],
        )
        samples = [each.reshape(-1, *each.shape[2:]) for each in samples]

        def descend(carried, places):
            gradient = jax.grad(loss)(carried[0], [each[places] for each in samples])
            change, moments = self.optimiser.update(gradient, carried[1])
            return (optax.apply_updates(carried[0], change), moments), None

        return *jax.lax.scan(descend, (weights, moments), minibatches)[0], worlds

    def readings(self, worlds, tapes):
        state, places, ticks = worlds
        return jnp.stack(
            self.twin.sense(state, {name: each[ticks, places] for name, each in tapes.items()}), -1
        )

    def decision(self, weights, worlds, noise, fresh, case, tapes):
        """The reward is what the penalty falls short of a bad one, so that failing never pays."""
        twin, (state, places, ticks) = self.twin, worlds
        readings = self.readings(worlds, tapes)
        actions = forward(weights["actor"], readings) + jnp.exp(weights["log_spread"]) * noise
        commands, own = list(actions.clip(-1, 1).T), taken(case, places)

        def step(at, state):
            return twin.advance(
                state, own, {name: each[ticks + at, places] for name, each in tapes.items()}, commands
            )

        state = jax.lax.fori_loop(0, self.hold, step, state)
        reward = (1 - twin.penalty(state) / twin.bad_penalty) * 10 * (1 - self.discount)
        has_failed, is_late = twin.failed(state), ticks + self.hold >= twin.steps
        ends = has_failed | is_late
        state = [jnp.where(ends, *pair) for pair in zip(twin.start(taken(case, fresh)), state, strict=True)]
        worlds = state, jnp.where(ends, fresh, places), jnp.where(ends, 0, ticks + self.hold)
        return worlds, (readings, actions, reward, has_failed, is_late)
