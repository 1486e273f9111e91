"""The exchange equation P = MV/Q (Koza 1992, section 10.3), from US data up to 1992, tested on later years.

Run it with `python`. Velocity is not measured but defined by the equation, so with it the law is exact, and
the task is to find it among other series. Without it, as Koza had it, a formula must guess at velocity.
"""

from pathlib import Path

import numpy as np

import evoboard

FILE = Path(__file__).with_name("us_quarterly.csv")
year, P, M, Q, rate, jobless, people = np.loadtxt(FILE, delimiter=",", skiprows=3, unpack=True)
series = {"M": M, "Q": Q, "RATE": rate, "JOBLESS": jobless, "PEOPLE": people}
is_early = year < 1993

for label, inputs in (("With velocity", series | {"V": P * Q / M}), ("Without", series)):
    early = {name: values[is_early] for name, values in (inputs | {"P": P}).items()}
    found = evoboard.fit(early, seed=1, evaluations=10_000)
    later_misses = (found.predict(inputs) / P - 1)[~is_early]
    print(f"{label}: {found.formula}")
    print(f"  From 1993 to 2009 it is off by {np.abs(later_misses).mean():.1%} on average.")
