"""An HC-SR04 ultrasonic ranger. It reads metres, and measures while the loop goes on."""

import time

from evoboard_vm.drivers import Source, on_edges

CYCLE_US = 60000  # The data sheet's least time between pings.
LONGEST_ECHO_US = 23200  # 4 m, its reach.
MOST_UNANSWERED = 5  # Some makes hold the echo high for 200 ms when nothing is in reach.


class Ranger(Source):
    resolution = 1 / 5800
    occasional_us = 300  # A ping, and the two interrupts of its echo.
    samples_last = True  # On an ESP32, a bus read after the ping would delay the echo's time stamp.

    def __init__(self, trigger: int, echo: int) -> None:
        self.pins = (trigger, echo)
        self.edges = 0
        self.width = 0
        self.unanswered = 0

    def open(self) -> None:
        from machine import Pin

        self.trigger = Pin(self.pins[0], Pin.OUT, value=0)
        self.echo = Pin(self.pins[1], Pin.IN)
        self.rose = self.pinged = time.ticks_add(time.ticks_us(), -CYCLE_US)
        on_edges(self.echo, self.on_edge)
        self.sample()
        time.sleep_us(CYCLE_US)  # Until the first echo it would read 0.

    def on_edge(self, _pin: object) -> None:
        # Edges are counted, not read: a short echo is over before a scheduled handler runs.
        now = time.ticks_us()
        self.edges += 1
        if self.edges == 1:
            self.rose = now
        elif self.edges == 2:
            self.width = time.ticks_diff(now, self.rose)
            self.unanswered = 0

    def sample(self) -> None:
        self.value = min(self.width, LONGEST_ECHO_US)
        now = time.ticks_us()
        if not 0 <= time.ticks_diff(now, self.pinged) < CYCLE_US:
            self.pinged = now
            self.ping()
        if self.unanswered > MOST_UNANSWERED:
            raise OSError("no echo")

    def ping(self) -> None:
        self.unanswered += 1
        if not self.echo.value():
            self.edges = 0
            self.trigger.value(1)
            time.sleep_us(10)
            self.trigger.value(0)
