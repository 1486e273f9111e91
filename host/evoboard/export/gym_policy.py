"""A controller as a Gymnasium policy."""

from typing import TYPE_CHECKING, Any

from evoboard.loading import ProgramLike, load_controller

if TYPE_CHECKING:
    import gymnasium

    from evoboard_sim.gym.policy import Policy


def policy(program: ProgramLike, environment: "gymnasium.Env[Any, Any]") -> "Policy":
    """A function from observations to actions, from an .evb, a run folder or a `Controller`."""
    from evoboard_sim.gym.policy import Policy

    controller = load_controller(program)
    return Policy(controller.image, controller.interface, environment)
