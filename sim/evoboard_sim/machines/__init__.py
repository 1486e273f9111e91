"""All that the problem file of a real machine needs to import. docs/your-robot.md is the manual."""

from evoboard_sim.declarations import Disturbance, Drive, Reading, Setpoint, Vary
from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.machines.machine import Machine

__all__ = ["Actuator", "Disturbance", "Drive", "Machine", "Reading", "Sensor", "Setpoint", "Vary"]
