"""One generation of a frugal search: a stretch of tuning for its one lineage, or a try at a smaller law."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from evoboard.frugal.axes import gain_axes
from evoboard.frugal.climbing import Climb, Memory
from evoboard.frugal.context import FrugalContext
from evoboard.frugal.draft import Draft
from evoboard.frugal.heats import next_to_run
from evoboard.frugal.leading import Leading
from evoboard.frugal.lineage import BOLD, SEARCHING, Idling, Lineage
from evoboard.frugal.purse import Purse
from evoboard.frugal.watching import watch
from evoboard.laws.samples import Samples
from evoboard.search.island import Island
from evoboard.search.statistics import Row, island_statistics
from evoboard.tuning.trainer import Work
from evoboard_sim.engine.outside.simulation import WorkerEvaluator
from evoboard_sim.evaluator import Scores

WAGE_SHARE = 0.99
"""The rest keeps lasting longer worth something."""
DUEL_SHARE, THINNING_SHARE = 0.08, 0.03
"""Of the stretch before it, and of the planned steps."""
TELLING_IN_A_DUEL = 4
STALLS_TO_GROW, STALLS_TO_END = 3, 6
ROOM_TO_GROW = 0.4
"""Of the planned steps."""
MUCH_LARGER = 1.1
TOLERANCES = (0.25, 0.1, 0.03)
FEWEST_EVALUATIONS = 100
NEIGHBOURS = 3


class FrugalGeneration:
    """The island's notes hold the lineage. It need not be the leader's."""

    def __init__(
        self,
        context: FrugalContext,
        island: Island,
        evaluations: int,
        is_late: Callable[[], bool] = lambda: False,
    ) -> None:
        settings = context.breeder.settings
        self._context = context
        self._stock = context.stock
        self._island = island
        if not island.generations:
            island.steps = context.steps_before
        self._budget = (settings.env_steps or math.inf) / settings.islands
        self._has_an_end = bool(settings.env_steps) or not settings.is_limited
        left = context.planned_steps - island.steps if self._has_an_end else math.inf
        # A small population asks for brief generations.
        allowance = Work(min(evaluations, max(2 * settings.population**2, FEWEST_EVALUATIONS)), left)
        self._purse = Purse(context, island.rng, allowance, is_late)
        self._leading = Leading(context, island, self._purse)

    def run(self) -> None:
        island, purse = self._island, self._purse
        island.steps_forgone = 0
        if not len(island.population):
            self._begin()
        else:
            # Migrants may have joined the leader.
            island.population = island.population.take(island.population.best_first()[:1])
            if island.notes.pop("is_thinning_due", False):
                self._thin(THINNING_SHARE * self._context.planned_steps)
            elif not self._climb():
                self._finish()
        # Even a generation that was too late for anything counts, so that a budget of evaluations repeats it.
        island.evaluations += max(int(purse.work.evaluations), 1)
        island.steps += int(purse.work.steps)
        island.node_steps += int(purse.work.steps * island.population.sizes[0])
        island.age += 1
        island.generations += 1

    def statistics(self) -> Row:
        return island_statistics(self._stock.language, self._island, 0)

    def _begin(self) -> None:
        context, island = self._context, self._island
        starts = self._leading.scored(list(context.starts[: int(self._purse.allowance.evaluations)]))
        island.front = context.eligible(starts).front()
        best = island.front if len(island.front) else starts
        island.population = best.take(best.best_first()[:1])
        island.notes["idling"] = self._idling(starts.scores.take(np.array([-1])))
        self._go_on_from(
            starts.formulas[int(starts.scores.cost[: context.leads].argmin())] if context.leads else ""
        )

    def _idling(self, scores: Scores) -> Idling:
        ends_early = bool(scores.steps[0] < self._leading.judging_steps)
        is_paid = (
            ends_early and self._context.earns_rewards and scores.cost[0] < math.inf and scores.raw[0] > 0
        )
        wage = WAGE_SHARE * float(scores.raw[0] / max(scores.steps[0], 1)) if is_paid else 0.0
        return Idling(ends_early, wage, *self._per_case(scores))

    def _per_case(self, scores: Scores) -> tuple[float, float]:
        """The first law's steps and cost."""
        cases = len(self._context.cases)
        return float(scores.steps[0]) / cases, float(scores.cost[0]) / cases

    def _go_on_from(self, formula: str) -> None:
        notes = self._island.notes
        idling = Idling(*notes.get("idling", (False, 0.0)))
        notes["lineage"] = asdict(
            Lineage.of(formula, self._island.steps + int(self._purse.work.steps), idling)
        )

    def _draft(self, formula: str, samples: Samples) -> Draft:
        """The first founder is linear."""
        is_linear = self._island.restarts <= bool(self._context.leads)
        return Draft(self._context, formula, samples, self._island.rng, is_linear)

    def _grown(self, lineage: Lineage, draft: Draft) -> Lineage:
        """A draft that has stalled gains terms, while there are steps to tune them."""
        if self._purse.steps_left <= ROOM_TO_GROW * self._context.planned_steps:
            return lineage
        if lineage.stalls and lineage.pace in (BOLD, SEARCHING) and draft.add_products():
            return replace(lineage, stalls=0, memory=Memory(lineage.pace.first_step))
        if lineage.stalls == STALLS_TO_GROW:
            draft.grow()
        return lineage

    def _climb(self) -> bool:
        """False if the steps have run out."""
        context, island, purse, stock = self._context, self._island, self._purse, self._stock
        kept = THINNING_SHARE * context.planned_steps + self._leading.judging_steps
        if purse.steps_left < kept + 4 * stock.case_steps:
            return False
        if "lineage" not in island.notes:  # An earlier release began the run.
            self._go_on_from(island.population.formulas[0])
        lineage = Lineage.from_dict(island.notes["lineage"])
        seen = watch(stock, purse, lineage.formula, lineage)
        draft = self._draft(lineage.formula, seen.samples)
        lineage = self._grown(lineage, draft).having_lasted(seen.lengths, stock.case_steps)
        scales = lineage.scales or [each.size for each in draft.outputs()]
        may_cut = context.may_cut_short and isinstance(context.evaluator, WorkerEvaluator)
        stretch = lineage.stretch(island.steps, context.planned_steps, stock.case_steps, may_cut)
        room = (purse.steps_left - kept) / (1 + DUEL_SHARE)
        stretch = replace(stretch, steps=room) if room < 1.5 * stretch.steps else stretch
        climb = Climb(purse, stretch, lineage.memory, draft.kinds())
        axes = gain_axes(draft.places(), draft.samples, scales, lineage.idling.ends_early, lineage.is_careful)
        with purse.keeping(kept):
            found = climb.gains(draft.commands.template(draft.law), draft.gains(), axes)
        if found is None:
            return not purse.was_short_of_steps
        wanted = found[: 2 + NEIGHBOURS * lineage.is_careful]
        best_guess, centre, *neighbours = (draft.with_gains(gains, np.diag(axes)) for gains in wanted)
        lineage = replace(lineage, formula=centre, scales=scales, memory=climb.memory, neighbours=neighbours)
        self._conclude(lineage, best_guess)
        return True

    def _conclude(self, lineage: Lineage, formula: str) -> None:
        """Set the stretch's result beside the leader, and say how the search goes on."""
        island, purse, leading = self._island, self._purse, self._leading
        if not leading.is_eligible(formula):
            purse.work.evaluations += 1
            self._go_on_from(island.population.formulas[0])
            return
        telling = [int(place) for _, place in lineage.memory.telling[:TELLING_IN_A_DUEL]]
        standing = leading.standing(formula, DUEL_SHARE * purse.work.steps, telling)
        cost = float(standing.law.scores.cost[0])
        is_catching_up = (
            not standing.may_be_better and cost + standing.negligible * island.cases < lineage.record
        )
        lineage = lineage.after_stretch(
            int(purse.work.evaluations), standing.is_clearly_better or is_catching_up
        )
        lineage = self._successor(replace(lineage, record=min(cost, lineage.record)), standing.law.scores)
        island.notes["lineage"] = asdict(lineage)
        is_larger = standing.law.sizes[0] > MUCH_LARGER * island.population.sizes[0]
        # More tuning is likely to have helped, so a doubt goes its way; more terms must show their worth.
        if standing.loss + standing.negligible < 0 or (standing.may_be_better and not is_larger):
            leading.crown(standing.law)
        island.notes["is_thinning_due"] = lineage.stalls == STALLS_TO_GROW and not self._has_an_end
        if lineage.stalls >= STALLS_TO_END and purse.steps_left > island.steps - lineage.born_at:
            island.restarts += 1
            self._go_on_from("")

    def _successor(self, lineage: Lineage, scores: Scores) -> Lineage:
        """Most often the lineage itself. `scores` are its latest law's."""
        notes, steps = self._island.notes, self._island.steps + int(self._purse.work.steps)
        if lineage.has_given_up(*self._per_case(scores)):
            lineage = lineage.paid_for_lasting(steps)
            notes["idling"] = lineage.idling
        heats = notes.setdefault("heats", [])
        return next_to_run(lineage, heats, steps, self._context.planned_steps, self._stock.case_steps)

    def _finish(self) -> None:
        island = self._island
        self._thin(self._purse.steps_left)
        island.work = 1.0
        if self._budget < math.inf:
            island.steps_forgone = max(math.ceil(self._budget - island.steps - self._purse.work.steps), 0)

    def _thin(self, steps: float) -> None:
        """The leader loses the terms that it hardly uses, if it does as well without them."""
        purse, leading, leader = self._purse, self._leading, self._island.population
        until = purse.work.steps + steps
        draft = self._draft(leader.formulas[0], watch(self._stock, purse, leader.formulas[0]).samples)
        thinner = [each for each in dict.fromkeys(map(draft.thinned, TOLERANCES)) if leading.is_smaller(each)]
        for at, formula in enumerate(thinner):
            if (
                purse.steps_left < leading.judging_steps
                or purse.work.evaluations >= purse.allowance.evaluations
            ):
                return
            standing = leading.standing(
                formula, (until - purse.work.steps) / (len(thinner) - at), is_wary=True
            )
            if standing.is_no_worse:
                leading.crown(standing.law)
                return
