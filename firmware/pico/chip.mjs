// One run of an RP2040, from a reset to the next: rp2040js, with what it lacks for this firmware.
import { fastCore } from './core.mjs';

const FLASH_BYTES = 2 << 20;
const FLASH_START = 0x10000000;
const NANOS_PER_CYCLE = 8;
const EXCEPTION_CYCLES = 15 + 13; // Stacking and unstacking.
const TIMER = 0x40054;
const WATCHDOG = 0x40058;
const TIMER_RAW_LOW = 0x28;
const REASON_TIMER = 1;
// A W25Q16JV's typical times.
const ERASE_NANOS_PER_BYTE = 45e6 / 4096;
const PROGRAM_NANOS_PER_BYTE = 4e5 / 256;
const FIRST_BREAKPOINT = 16;

export class Chip {
  // `before` is the run that a watchdog ended, whose reason and scratch registers live on.
  constructor({ RP2040, USBCDC }, rom, flash, before) {
    const mcu = (this.mcu = new RP2040());
    const ignore = () => {};
    const noteEvent = (_name, text) => void (mcu.core.eventRegistered ||= text === 'SEV');
    mcu.logger = { debug: ignore, info: noteEvent, warn: ignore, error: ignore };
    mcu.loadBootrom(new Uint32Array(Uint8Array.from(rom).buffer));
    mcu.flash.set(flash);
    this.flash = mcu.flash.subarray(0, FLASH_BYTES);
    this.core = fastCore(mcu);
    this.replaceFlashRoutines();
    this.connectWatchdog(before);
    this.connectUsb(USBCDC);
    this.hurryBusyWaits();
    for (const block of mcu.pio) block.run = ignore; // `settlePio` steps them, on emulated time.
    this.stall = 0;
    const enterException = mcu.core.exceptionEntry.bind(mcu.core);
    mcu.core.exceptionEntry = (number) => {
      enterException(number);
      this.stall += EXCEPTION_CYCLES;
    };
    mcu.core.PC = FLASH_START;
  }

  // Each of the ROM's flash routines, known by two letters, becomes "bkpt N; bx lr".
  replaceFlashRoutines() {
    const { mcu } = this;
    const registers = mcu.core.registers;
    const routines = {
      RE: ([address, count]) => {
        mcu.flash.fill(255, address, address + count);
        mcu.clock.tick(count * ERASE_NANOS_PER_BYTE);
      },
      RP: ([address, data, count]) => {
        for (let at = 0; at < count; at++) mcu.flash[address + at] &= mcu.readUint8(data + at);
        mcu.clock.tick(count * PROGRAM_NANOS_PER_BYTE);
      },
      FC: () => this.core.flushCache(),
      IF: () => {},
      EX: () => {},
      CX: () => {},
    };
    const names = Object.keys(routines);
    const rom = new Uint16Array(mcu.bootrom.buffer);
    for (let at = rom[10] >> 1; rom[at]; at += 2) {
      const index = names.indexOf(String.fromCharCode(rom[at] & 255, rom[at] >> 8));
      if (index >= 0) rom.set([0xbe00 + FIRST_BREAKPOINT + index, 0x4770], rom[at + 1] >> 1);
    }
    mcu.onBreak = (code) => {
      if (code < FIRST_BREAKPOINT) throw new Error(`breakpoint at ${mcu.core.PC.toString(16)}`);
      routines[names[code - FIRST_BREAKPOINT]](registers);
    };
  }

  connectWatchdog(before) {
    const watchdog = (this.watchdog = this.mcu.peripherals[WATCHDOG]);
    watchdog.reason = before?.watchdog.reason ?? 0;
    if (before) watchdog.scratchData.set(before.watchdog.scratchData);
    watchdog.onWatchdogTrigger = () => {
      this.resetReason = watchdog.reason === REASON_TIMER ? 'watchdog' : 'reset';
      watchdog.alarm.enable = false; // Or it fires for ever.
    };
  }

  connectUsb(USBCDC) {
    this.input = [];
    this.output = [];
    this.usb = new USBCDC(this.mcu.usbCtrl);
    this.usb.onDeviceConnected = () => void (this.isConnected = true);
    this.usb.onSerialData = (data) => this.output.push(Buffer.from(data));
  }

  // A sleep polls the timer. Skipping ahead makes it cheap to emulate, and ends it at most 5% or 10 us late.
  hurryBusyWaits() {
    const { clock, core } = this.mcu;
    const timer = this.mcu.peripherals[TIMER];
    const read = timer.readUint32.bind(timer);
    let caller, began, last;
    timer.readUint32 = (offset) => {
      if (offset === TIMER_RAW_LOW) {
        const isBusBusy = this.mcu.i2c[0].state;
        if (isBusBusy || core.LR !== caller || clock.nanos - last > 2000) began = clock.nanos;
        caller = core.LR;
        const skip = Math.min((clock.nanos - began) / 20, 10000);
        this.stall += Math.floor(skip / NANOS_PER_CYCLE);
        last = clock.nanos + skip;
      }
      return read(offset);
    };
  }

  // Runs the state machines until all wait. The real ones take under 0.1 us for an encoder's edge.
  settlePio() {
    for (const block of this.mcu.pio) {
      for (const machine of block.machines) {
        for (let steps = 0; machine.enabled && !machine.waiting && steps < 32; steps++) machine.step();
      }
    }
  }

  send(data) {
    for (const byte of data) this.input.push(byte);
  }

  takeOutput() {
    return Buffer.concat(this.output.splice(0));
  }

  advance(nanos) {
    const { clock, core } = this.mcu;
    while (this.isConnected && this.input.length && !this.usb.txFIFO.full) {
      this.usb.sendSerialByte(this.input.shift());
    }
    const end = clock.nanos + nanos;
    while (clock.nanos < end && !this.resetReason) {
      const room = Math.min(end - clock.nanos, clock.nextAlarm ? clock.nanosToNextAlarm : Infinity);
      if (core.waiting) {
        clock.tick(room);
        continue;
      }
      if (!core.interruptsUpdated) {
        clock.tick(this.core.run(Math.max(1, Math.ceil(room / NANOS_PER_CYCLE))) * NANOS_PER_CYCLE);
        if (!this.core.needsHelp) continue;
      }
      const cycles = core.executeInstruction() + this.stall;
      this.stall = 0;
      clock.tick(cycles * NANOS_PER_CYCLE);
    }
  }
}
