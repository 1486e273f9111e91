// What is wired to the Pico: a start button on pin 10, three knobs, and one of the plants.
import { Encoder, duty, frequency } from './parts.mjs';
import { PLANTS } from './plants.mjs';

const STEP = 0.001;
const BUTTON = 10;
const OUTPUTS = [12, 13, 14, 15];

export class World {
  constructor() {
    this.seconds = 0;
    this.set({ plant: 'none' });
  }

  // Changes fields of the state. A new `plant` starts afresh, and is wired at the next power-up.
  // In the plant's place, `spin` turns each wheel at so many edges a second for `spinSeconds` from arming.
  set(settings) {
    if (settings.plant) {
      this.plant = PLANTS[settings.plant];
      this.state = { isHeld: true, isPressed: true, knobs: [0.5, 0.5, 0.5], drivenAt: null, ...this.plant.state };
      this.positions = (this.plant.encoders ?? []).map(() => 0);
      this.encoders = [];
    }
    Object.assign(this.state, settings);
  }

  attach(chip) {
    this.chip = chip;
    this.encoders = (this.plant.encoders ?? []).map(([a, b], at) => new Encoder(chip, a, b, this.positions[at]));
    this.plant.wire?.(this.state, chip);
    const alarm = chip.mcu.clock.createAlarm(() => {
      this.step();
      alarm.schedule(STEP * 1e9);
    });
    alarm.schedule(0);
  }

  step() {
    const { chip, state } = this;
    this.seconds += STEP;
    state.isHeld &&= !chip.watchdog.enable;
    if (OUTPUTS.some((pin) => duty(chip, pin))) state.drivenAt = this.seconds;
    const isSpinning = !state.isHeld && (state.spinSeconds -= STEP) > 0;
    const moved = state.spin?.map((rate, at) => this.positions[at] + (isSpinning ? rate * STEP : 0));
    this.positions = moved ?? this.plant.step(state, chip, STEP) ?? [];
    if (!state.isUnplugged) this.encoders.forEach((encoder, at) => encoder.moveTo(this.positions[at], STEP));
    chip.mcu.gpio[BUTTON].setInputValue(!state.isPressed);
    state.knobs.forEach((knob, channel) => void (chip.mcu.adc.channelValues[channel] = Math.round(knob * 4095)));
  }

  report() {
    return {
      ...this.state,
      seconds: this.seconds,
      counts: this.encoders.map((encoder) => encoder.count),
      duties: OUTPUTS.map((pin) => duty(this.chip, pin)),
      hertz: OUTPUTS.map((pin) => frequency(this.chip, pin)),
    };
  }
}
