"""The pauses between episodes, in which someone puts the machine back."""

from collections.abc import Callable
from dataclasses import dataclass

from evoboard.board.episodes import Episode, RigSession
from evoboard.controller import Controller
from evoboard_sim.logs import Log


@dataclass(frozen=True)
class Attendant:
    """Whoever watches the machine: is told what happens, and is asked after a trip."""

    notify: Callable[[str], None] = lambda text: None
    confirm: Callable[[str], bool] = lambda trip: False
    """Is told of a trip on a real machine, and says whether it has been checked and may move again."""
    wait: float = 600.0
    """The seconds that the rig has to become ready before each episode."""

    def may_go_on(self, session: RigSession) -> bool:
        if session.fault and (session.is_simulated or self.confirm(session.fault)):
            session.clear_trip()
        return not session.fault

    def run(
        self,
        session: RigSession,
        controller: Controller,
        ticks: int,
        seed: int,
        on_cut_short: Callable[[Log], None] | None = None,
    ) -> Episode:
        announced: set[str] = set()

        def announce(obstacle: str) -> None:
            subject = obstacle.partition(" ")[0]
            if subject not in announced:
                announced.add(subject)
                self.notify(f"Waiting: {obstacle}.")

        return session.run(
            controller, ticks, seed=seed, wait=self.wait, on_wait=announce, on_cut_short=on_cut_short
        )
