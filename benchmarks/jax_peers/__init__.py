"""The peers of time_to_controller.py. They import nothing of Evoboard, so they do not pay for it."""
