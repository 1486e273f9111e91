"""`fit` against Operon on twelve standard regression sets, at equal processor time on one core.

It needs `pip install pyoperon scikit-learn statsmodels mlxtend sympy`. The error is the RMS on test rows,
as a share of the target's standard deviation.
A formula's length is its nodes as SymPy holds it, for both sides.
"""

import argparse
import math
import re
import time
import warnings

import numpy as np
import statsmodels.api as sm
import sympy
from mlxtend.data import autompg_data, boston_housing_data
from numpy import arctan, exp, log, pi, sin, sqrt
from pyoperon.sklearn import SymbolicRegressor
from sklearn.datasets import load_diabetes

import evoboard

TRAINING_ROWS, TEST_ROWS = 500, 2000
# The best of eight configurations, on other sets than these.
OPERON = {
    "allowed_symbols": "add,sub,mul,div,exp,log,sin,cos,sqrt,square,constant,variable",
    "objectives": ["r2", "length"],
    "population_size": 300,
    "optimizer_iterations": 3,
    "max_length": 20,
    "model_selection_criterion": "bayesian_information_criterion",
    "generations": 10**6,
    "max_evaluations": 10**9,
}


def drawn(law, bounds, noise=0.0):
    """Noise, as a share of the target's standard deviation, is in the training and the test rows."""

    def make(rng):
        X = np.column_stack([rng.uniform(*each, TRAINING_ROWS + TEST_ROWS) for each in bounds])
        y = law(*X.T)
        y = y + noise * y.std() * rng.normal(size=len(y))
        return X[:TRAINING_ROWS], y[:TRAINING_ROWS], X[TRAINING_ROWS:], y[TRAINING_ROWS:]

    return make


def split(load):
    def make(rng):
        X, y = (np.asarray(each, float) for each in load())
        order = rng.permutation(len(y))
        training, test = np.split(order, [len(y) * 3 // 4])
        return X[training], y[training], X[test], y[test]

    return make


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    return (
        2 * pi * tu * (hu - hl) / log(r / rw) / (1 + 2 * length * tu / (log(r / rw) * rw**2 * kw) + tu / tl)
    )


def schools():
    data = sm.datasets.star98.load_pandas()
    return data.exog.iloc[:, :12], data.endog["NABOVE"] / data.endog.sum(axis=1)


def cars():
    X, y = autompg_data()
    return X[:, :7], y


CIRCUIT = [(0, 100), (40 * pi, 560 * pi), (0, 1), (1, 11)]
WELL = [
    (0.05, 0.15),
    (100, 5e4),
    (63070, 115600),
    (990, 1110),
    (63.1, 116),
    (700, 820),
    (1120, 1680),
    (9855, 12045),
]
SETS = {
    "Friedman-2": drawn(lambda a, b, c, d: sqrt(a**2 + (b * c - 1 / (b * d)) ** 2), CIRCUIT, 0.1),
    "Friedman-3": drawn(lambda a, b, c, d: arctan((b * c - 1 / (b * d)) / a), CIRCUIT, 0.1),
    "Pagie-1": drawn(lambda a, b: 1 / (1 + a**-4) + 1 / (1 + b**-4), [(-5, 5)] * 2),
    "Vladislavleva-1": drawn(lambda a, b: exp(-((a - 1) ** 2)) / (1.2 + (b - 2.5) ** 2), [(0.3, 4)] * 2),
    "Vladislavleva-4": drawn(lambda *x: 10 / (5 + sum((each - 3) ** 2 for each in x)), [(0.05, 6.05)] * 5),
    "Keijzer-11": drawn(lambda a, b: a * b + sin((a - 1) * (b - 1)), [(-3, 3)] * 2),
    "Poly-10": drawn(
        lambda a, b, c, d, e, f, g, h, i, j: a * b + c * d + e * f + a * g * i + c * f * j, [(-1, 1)] * 10
    ),
    "Borehole": drawn(borehole, WELL),
    "Diabetes": split(lambda: load_diabetes(return_X_y=True, scaled=False)),
    "Boston housing": split(boston_housing_data),
    "Auto MPG": split(cars),
    "Star98 schools": split(schools),
}
FRIEDMAN_1 = drawn(
    lambda a, b, c, d, e, *_: 10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e, [(0, 1)] * 10
)


def length_of(expression):
    return sum(1 for _ in sympy.preorder_traversal(expression))


def error_of(predicted, y):
    return float(np.nan_to_num(sqrt(np.mean((predicted - y) ** 2)) / y.std(), nan=math.inf, posinf=math.inf))


def run_operon(X, y, X_test, y_test, seed, seconds, share_of_core=1.0, **changes):
    """Its limit is in wall time, so on a busy machine it gets more of that. Its columns are scaled."""
    scales = np.abs(X).mean(axis=0)
    model = SymbolicRegressor(
        **OPERON | changes, max_time=math.ceil(seconds / share_of_core), random_state=seed
    )
    started, wall = time.process_time(), time.monotonic()
    model.fit(X / scales, (y - y.mean()) / y.std())
    spent = time.process_time() - started
    share = spent / (time.monotonic() - wall)
    text = model.get_model_string(model.model_, 9)
    expression = sympy.sympify(re.sub(r"\bX(\d+)", r"x\1", text).replace("^", "**"))
    return (
        error_of(model.predict(X_test / scales) * y.std() + y.mean(), y_test),
        length_of(expression),
        spent,
        share,
    )


def run_fit(X, y, X_test, y_test, seed, seconds):
    """Its time includes the cross-validation, and compiling and checking the bytecode."""
    started = time.process_time()
    found = evoboard.fit(X, y, seed=seed, seconds=max(0.9 * seconds - 0.3, 0.5))
    spent = time.process_time() - started
    text = re.fullmatch(r"Y = clip\((.*), \S+, \S+\)", found.formula.splitlines()[-1])[1]
    for line in reversed(found.formula.splitlines()[:-1]):
        name, part = line.split(" = ")
        text = re.sub(rf"\b{name}\b", f"({part})", text)
    return (
        error_of(found.predict(X_test), y_test),
        length_of(sympy.sympify(text.lower().replace("^", "**"))),
        spent,
    )


def compare(sets, seeds, seconds):
    print(
        "| Set | fit: error | length | seconds | Operon: error | length | seconds |\n"
        "|---|---|---|---|---|---|---|"
    )
    share, table = 1.0, []
    for name, make in sets.items():
        rows = []
        for seed in seeds:
            data = make(np.random.default_rng(seed))
            *theirs, share = run_operon(*data, seed, seconds, share)
            rows.append([*run_fit(*data, seed, theirs[2]), *theirs])
        table.append(np.median(rows, axis=0))
        print(row_text(name, table[-1]), flush=True)
    print(row_text("Median", np.median(table, axis=0)))


def row_text(name, figures):
    return "| {} | {:.3g} | {:.0f} | {:.1f} | {:.3g} | {:.0f} | {:.1f} |".format(name, *figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    evoboard.fit([1, 2, 3], [2, 4, 6], evaluations=10)  # Loads the kernels.
    seeds = range(100, 100 + arguments.seeds)
    compare(SETS, seeds, arguments.seconds)
    compare({"Friedman-1": FRIEDMAN_1}, seeds, arguments.seconds)


if __name__ == "__main__":
    main()
