// The parts on the emulated Pico's pins. Each is made anew at a reset, and reads the plant that outlives it.
const MICROSECOND = 1000;
const PWM_FUNCTION = 4;
const DRIVEN_LOW = 0;
const DRIVEN_HIGH = 1;
export const GRAVITY = 9.80665;

export const clip = (value, most) => Math.max(-most, Math.min(most, value));
const later = (chip, nanos, work) => chip.mcu.clock.createAlarm(work).schedule(nanos);

function channelOf(chip, pin) {
  return chip.mcu.pwm.channels[(pin >> 1) & 7];
}

// The share of the time for which the pin is driven high.
export function duty(chip, pin) {
  const gpio = chip.mcu.gpio[pin];
  if (gpio.functionSelect !== PWM_FUNCTION) return +(gpio.value === DRIVEN_HIGH);
  const channel = channelOf(chip, pin);
  const compare = pin & 1 ? channel.cc >>> 16 : channel.cc & 0xffff;
  return channel.csr & 1 ? Math.min(1, compare / (channel.top + 1)) : 0;
}

export function frequency(chip, pin) {
  const channel = channelOf(chip, pin);
  return (125e6 * 16) / channel.div / (channel.top + 1);
}

// A DRV8833: while both inputs are low it coasts, and the current flows back against the supply.
export function bridge(chip, forwardPin, backwardPin) {
  const forward = duty(chip, forwardPin);
  const backward = duty(chip, backwardPin);
  const coasting = 1 - Math.max(forward, backward);
  return Math.sign(forward - backward) * Math.max(0, Math.abs(forward - backward) - coasting);
}

// A servo that turns continuously: 1.5 ms stands still, and so does no pulse.
export function servo(chip, pin) {
  const pulse = duty(chip, pin) / frequency(chip, pin);
  return !pulse || Math.abs(pulse - 0.0015) < 2e-6 ? 0 : (pulse - 0.0015) / 0.0005;
}

export class Encoder {
  constructor(chip, a, b, position) {
    Object.assign(this, { chip, pins: [a, b], position, count: Math.floor(position), pending: [] });
    this.alarm = chip.mcu.clock.createAlarm(() => this.nextEdge());
    this.show();
  }

  // Spreads the edges up to `position` over the coming `seconds`.
  moveTo(position, seconds) {
    const { clock } = this.chip.mcu;
    const first = Math.floor(this.position);
    const edges = Math.floor(position) - first;
    for (let edge = 1; edge <= Math.abs(edges); edge++) {
      const crossing = edges > 0 ? first + edge : first - edge + 1;
      const share = (crossing - this.position) / (position - this.position);
      this.pending.push([clock.nanos + share * seconds * 1e9, Math.sign(edges)]);
    }
    this.position = position;
    this.schedule();
  }

  schedule() {
    if (this.pending.length) this.alarm.schedule(Math.max(0, this.pending[0][0] - this.chip.mcu.clock.nanos));
  }

  nextEdge() {
    this.count += this.pending.shift()[1];
    this.show();
    this.schedule();
  }

  show() {
    const phase = this.count & 3;
    this.chip.settlePio();
    [phase === 1 || phase === 2, phase >= 2].forEach((level, at) => {
      const gpio = this.chip.mcu.gpio[this.pins[at]];
      if (gpio.rawInputValue !== level) gpio.setInputValue(level);
    });
    this.chip.settlePio();
  }
}

// `feel()` gives three accelerations and three rates, or nothing while the chip is unplugged.
export function mpu6050(chip, feel) {
  const BIT = 2500;
  const PER_ACCELERATION = 8192 / GRAVITY;
  const PER_RATE = (65.5 * 180) / Math.PI;
  const bus = chip.mcu.i2c[0];
  const registers = new Uint8Array(128);
  const view = new DataView(registers.buffer);
  let pointer = 0;
  let awaitsPointer = false;
  let seed = 1;
  registers[0x75] = 0x68;

  function convert([x, y, z, roll, pitch, yaw]) {
    const counts = [
      ...[x, y, z].map((each) => each * PER_ACCELERATION),
      0,
      ...[roll, pitch, yaw].map((each) => each * PER_RATE),
    ];
    counts.forEach((count, index) => {
      seed = (seed * 16807) % 2147483647;
      view.setInt16(0x3b + 2 * index, clip(Math.round(count) + (seed % 21) - 10, 32767));
    });
  }

  bus.onStart = () => later(chip, BIT, () => bus.completeStart());
  bus.onStop = () => later(chip, BIT, () => bus.completeStop());
  bus.onConnect = (address, isReading) => {
    const felt = feel();
    awaitsPointer = !isReading;
    if (felt && isReading) convert(felt);
    later(chip, 9 * BIT, () => bus.completeConnect(address === 0x68 && !!felt));
  };
  bus.onWriteByte = (byte) => {
    if (awaitsPointer) pointer = byte;
    else registers[pointer++] = byte;
    awaitsPointer = false;
    later(chip, 9 * BIT, () => bus.completeWrite(true));
  };
  bus.onReadByte = () => later(chip, 9 * BIT, () => bus.completeRead(registers[pointer++]));
}

export function hcSr04(chip, trigger, echo, metres) {
  const { gpio } = chip.mcu;
  gpio[trigger].addListener((now, before) => {
    if (now !== DRIVEN_LOW || before !== DRIVEN_HIGH) return;
    const width = metres() <= 4 ? metres() * 5800 : 38000;
    later(chip, 450 * MICROSECOND, () => gpio[echo].setInputValue(true));
    later(chip, (450 + width) * MICROSECOND, () => gpio[echo].setInputValue(false));
  });
}

// Bit by bit: a low of 480 us resets it, one under 15 us writes a 1, and it sends a 0 by holding the wire.
export function ds18b20(chip, pin, celsius) {
  const { clock } = chip.mcu;
  const gpio = chip.mcu.gpio[pin];
  let heard = '';
  let unsent = [];
  let fell = 0;
  let reading = 0x550;
  const bitsOf = (bytes) => bytes.flatMap((byte) => [0, 1, 2, 3, 4, 5, 6, 7].map((at) => (byte >> at) & 1));
  const isCommand = (code) => heard === bitsOf([0xcc, code]).join('');

  function holdLow(from, until) {
    later(chip, from * MICROSECOND, () => gpio.setInputValue(false));
    later(chip, until * MICROSECOND, () => gpio.setInputValue(true));
  }

  function scratchpad() {
    const bytes = [reading & 255, (reading >> 8) & 255, 0x4b, 0x46, 0x7f, 0xff, 0x0c, 0x10];
    const crc = bitsOf(bytes).reduce((sum, bit) => (sum >> 1) ^ ((sum ^ bit) & 1 ? 0x8c : 0), 0);
    return bitsOf([...bytes, crc]);
  }

  gpio.setInputValue(true);
  gpio.addListener((now, before) => {
    if (now === DRIVEN_LOW) {
      fell = clock.nanos;
      if (unsent.shift() === 0) holdLow(0, 30);
    } else if (before === DRIVEN_LOW && clock.nanos - fell >= 475 * MICROSECOND) {
      heard = '';
      unsent = [];
      holdLow(30, 150);
    } else if (before === DRIVEN_LOW) {
      heard += +(clock.nanos - fell < 15 * MICROSECOND);
      if (isCommand(0x44)) later(chip, 749e6, () => void (reading = Math.round(celsius() * 16)));
      if (isCommand(0xbe)) unsent = scratchpad();
    }
  });
}
