// An emulated Raspberry Pi Pico: node pico.mjs FOLDER [FLASH]
// FOLDER is what build.sh prints, and FLASH an image that `save` wrote. It prints the port of its USB serial
// line on 127.0.0.1, and then answers each line ["command", argument] on standard input with a line of JSON.
import fs from 'node:fs';
import net from 'node:net';
import readline from 'node:readline';
import { Chip } from './chip.mjs';
import { World } from './world.mjs';

const MILLISECOND = 1e6;
const MOST_CATCH_UP_MS = 50;

console.warn = () => {}; // rp2040js complains of each look at the second core's mailbox.
const [folder, flashFile] = process.argv.slice(2);
const rom = fs.readFileSync(`${folder}/bootrom.bin`);
const library = await import(`${folder}/node_modules/rp2040js/dist/esm/index.js`);
const world = new World();
const resets = [];
let chip;
let client;
let transcript = '';
let isPaused = false;

function boot(flash, before) {
  client?.destroy(); // USB goes away in a reset.
  chip = new Chip(library, rom, flash, before);
  world.attach(chip);
}

function runMillisecond() {
  chip.advance(MILLISECOND);
  const output = chip.takeOutput();
  if (output.length) {
    transcript = (transcript + output.toString('latin1')).slice(-4000);
    client?.write(output);
  }
  if (chip.resetReason) {
    resets.push(chip.resetReason);
    boot(chip.flash, chip);
  }
  return output.length;
}

// Unless it is paused, emulated time keeps pace with the wall clock as far as the PC allows.
let due = performance.now();
function keepPace() {
  const now = performance.now();
  due = Math.max(due, now - MOST_CATCH_UP_MS);
  for (let turns = 0; turns < 10 && due <= now; turns++) {
    due++;
    if (!isPaused && runMillisecond()) break;
  }
  if (due > performance.now()) setTimeout(keepPace, 1);
  else setImmediate(keepPace);
}

const commands = {
  pause: (wanted) => void (isPaused = wanted),
  power(settings) {
    world.set(settings);
    transcript = '';
    resets.length = 0;
    boot(chip.flash);
  },
  // Runs as fast as it can, for so many seconds or until the console shows `until`.
  run({ seconds, until }) {
    for (let done = 0; done < seconds * 1000 && !(until && transcript.includes(until)); done++) runMillisecond();
    return commands.report();
  },
  type: (text) => chip.send(Buffer.from(text, 'latin1')),
  set: (settings) => world.set(settings),
  save: (file) => fs.writeFileSync(file, chip.flash),
  report: () => ({ ...world.report(), resets, console: transcript }),
};

boot(fs.readFileSync(flashFile ?? `${folder}/firmware.bin`));
const server = net.createServer({ noDelay: true }, (socket) => {
  client?.destroy();
  client = socket;
  socket.on('data', (data) => chip.send(data));
  socket.on('error', () => {});
  socket.on('close', () => {
    if (client === socket) client = undefined;
  });
});
server.listen(0, '127.0.0.1', () => {
  console.log(server.address().port);
  keepPace();
});
const input = readline.createInterface({ input: process.stdin });
input.on('line', (line) => {
  const [name, argument] = JSON.parse(line);
  console.log(JSON.stringify(commands[name](argument) ?? null));
});
input.on('close', () => process.exit());
