"""A step of `swing` while a law is tuned, on one core, beside the same loop in C and in JAX.

It needs gcc, and for the last column `pip install jax`. All three run 16 candidates on 8 cases each.
"""

import ctypes
import importlib.util
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import evoboard
from evoboard.laws.expression import Expression
from evoboard.laws.training import template_of
from evoboard.trees.language import Language
from evoboard_sim.simulation import simulation_of

CANDIDATES, CASES, STEPS, REPEATS = 16, 8, 600, 200
LAW = (
    "if COSINE <= 0.66 then -247 * X - 124 * V - 162 * SINE - 12.8 * SPIN - 221 * X * COSINE "
    "- 61.9 * COSINE * SPIN else 96 * X + 56 * V + 197 * SINE + 37.4 * SPIN"
)
C_SOURCE = r"""
#include <math.h>
#define N 128
#define BLOCK 32
void run(double k[11][N], double *x0, double *angle0, double *cost) {
    for (int first = 0; first < N; first += BLOCK) {
        double x[BLOCK], v[BLOCK] = {0}, angle[BLOCK], spin[BLOCK] = {0}, total[BLOCK] = {0};
        for (int i = 0; i < BLOCK; i++) x[i] = x0[first + i], angle[i] = angle0[first + i];
        for (int step = 0; step < 600; step++) {
            #pragma omp simd
            for (int i = 0; i < BLOCK; i++) {
                double half_turns = rint(angle[i] * M_1_PI), r = angle[i] - half_turns * M_PI, u = r * r;
                double sign = 1 - 4 * (0.5 * half_turns - floor(0.5 * half_turns)), s = 1, c = 1;
                #pragma GCC unroll 9
                for (int n = 18; n > 0; n -= 2) {
                    s = 1 - s * u * (1.0 / (n * (n + 1)));
                    c = 1 - c * u * (1.0 / (n * (n - 1)));
                }
                s *= sign * r, c *= sign;
                int j = first + i;
                double far = k[1][j] * x[i] + k[2][j] * v[i] + k[3][j] * s + k[4][j] * spin[i]
                    + c * (k[5][j] * x[i] + k[6][j] * spin[i]);
                double near = k[7][j] * x[i] + k[8][j] * v[i] + k[9][j] * s + k[10][j] * spin[i];
                double force = fmin(fmax(c <= k[0][j] ? far : near, -6), 6);
                total[i] += 0.5 * (1 - c) + 0.2 * fabs(x[i]);
                double pull = 0.2 * s * (0.4 * spin[i] * spin[i] - 9.81 * c);
                double push = (force - 1.5 * v[i] + pull) / (0.6 + 0.2 * s * s);
                x[i] += 0.01 * v[i], v[i] += 0.01 * push, angle[i] += 0.01 * spin[i];
                spin[i] += 0.01 * ((9.81 * s - push * c) * 2.5 - 0.03 * spin[i]);
            }
        }
        for (int i = 0; i < BLOCK; i++) cost[first + i] = total[i] / 600;
    }
}
"""


def nanoseconds(run, steps: int) -> float:
    run()
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return float(np.median(times)) / steps * 1e9


def in_c(gains, x, angle):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "loop.c").write_text(C_SOURCE)
        flags = ["-O3", "-march=native", "-ffast-math", "-fopenmp-simd", "-shared", "-fPIC"]
        subprocess.run(["gcc", *flags, "loop.c", "-o", "loop.so"], cwd=folder, check=True)
        library = ctypes.CDLL(str(Path(folder, "loop.so")))
    arrays = [np.ascontiguousarray(each) for each in (gains.T, x, angle, np.zeros(len(x)))]
    pointers = [ctypes.c_void_p(each.ctypes.data) for each in arrays]
    return nanoseconds(lambda: library.run(*pointers), len(x) * STEPS), arrays[-1]


def in_jax(gains, x, angle):
    import jax
    import jax.numpy as jnp

    def case(k, x, angle):
        def step(state, _):
            x, v, angle, spin, total = state
            s, c = jnp.sin(angle), jnp.cos(angle)
            far = k[1] * x + k[2] * v + k[3] * s + k[4] * spin + c * (k[5] * x + k[6] * spin)
            force = jnp.clip(jnp.where(c <= k[0], far, k[7] * x + k[8] * v + k[9] * s + k[10] * spin), -6, 6)
            push = (force - 1.5 * v + 0.2 * s * (0.4 * spin * spin - 9.81 * c)) / (0.6 + 0.2 * s * s)
            turn = (9.81 * s - push * c) * 2.5 - 0.03 * spin
            total += 0.5 * (1 - c) + 0.2 * jnp.abs(x)
            return (x + 0.01 * v, v + 0.01 * push, angle + 0.01 * spin, spin + 0.01 * turn, total), None

        return jax.lax.scan(step, (x, 0 * x, angle, 0 * x, 0 * x), length=STEPS)[0][-1] / STEPS

    run, arrays = jax.jit(jax.vmap(case)), [jnp.asarray(each, jnp.float32) for each in (gains, x, angle)]
    return nanoseconds(lambda: run(*arrays).block_until_ready(), len(x) * STEPS), np.asarray(run(*arrays))


def main() -> None:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    problem = evoboard.load_problem(Path(__file__).with_name("machines") / "swing.py")
    simulation = simulation_of(problem, 1)
    law = Expression.read(evoboard.compile(problem, LAW).program, 1)
    gains = np.array([term.gain for term in law.tuned_terms()])
    rows = gains * np.random.default_rng(0).normal(1, 0.003, (CANDIDATES, len(gains)))
    template, cases = template_of(Language.of(problem), law), simulation.cases(0, CASES)
    scores = simulation.evaluate(template.images(rows), cases)
    ours = nanoseconds(lambda: simulation.evaluate(template.images(rows), cases), scores.steps.sum())
    print(f"Evoboard: {ours:.2f} ns a step, median cost {np.median(scores.case_costs):.4f}")
    states = simulation.plant.users_states(cases)
    lanes = np.repeat(rows, CASES, axis=0), *(np.tile(states[name], CANDIDATES) for name in ("x", "angle"))
    peers = {"C": in_c} | ({"JAX": in_jax} if importlib.util.find_spec("jax") else {})
    for name, peer in peers.items():
        theirs, costs = peer(*lanes)
        print(f"{name}: {theirs:.2f} ns, median cost {np.median(costs):.4f}; ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
