from evoboard.reports.scenes.mountain_car import scene

__all__ = ["scene"]
