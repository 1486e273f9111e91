"""How near the co-evolved players of `chase` come to the analytic optimum."""

import argparse
import statistics

from evoboard.cli.common import key_values
from evoboard.runs.games.coevolution import coevolve

SEED = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seconds", type=float, help="per run; by default, the usual generations")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--option", action="append", metavar="KEY=VALUE", help="change a search setting")
    arguments = parser.parse_args()
    changes = {"seconds": arguments.seconds, **key_values(arguments.option)}
    print("| Seed | Pursuer's time / optimum | Evader's time / optimum | Seconds |\n|---|---|---|---|")
    rows = []
    for seed in range(SEED, SEED + arguments.seeds):
        result = coevolve("chase", seed=seed, workers=arguments.workers, **changes)
        ratios = [each.against_fixed.raw / result.between_fixed.raw for each in result.champions.values()]
        rows.append((*ratios, result.seconds))
        print("| {} | {:.3f} | {:.3f} | {:.0f} |".format(seed, *rows[-1]), flush=True)
    print("| Median | {:.3f} | {:.3f} | {:.0f} |".format(*map(statistics.median, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
