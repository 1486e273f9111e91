// Runs ordinary Thumb instructions several times faster than rp2040js does, with the Cortex-M0+'s cycle counts.
// It stops before anything that touches a peripheral or an exception, and sets `needsHelp`.
// It also models the 16 KB two-way flash cache, which rp2040js lacks. That model is unchecked against silicon.
const MISS_CYCLES = 56; // To fetch a line of 8 bytes over QSPI.
const RAM = 0x42000;
const FLASH = 0x200000;
const NOTHING = 0;
const SET_FLAGS = 1;
const ADD = 2;
const ACCESS = 3;

// One function over local variables, since a call or a field would halve its speed.
export function fastCore(mcu) {
  const core = mcu.core;
  const r = new Int32Array(core.registers.buffer);
  const ram8 = mcu.sram;
  const ram16 = new Uint16Array(ram8.buffer);
  const ram32 = new Int32Array(ram8.buffer);
  const flash16 = mcu.flash16;
  const flash32 = new Int32Array(mcu.flash.buffer);
  const rom16 = new Uint16Array(mcu.bootrom.buffer);
  const rom32 = new Int32Array(mcu.bootrom.buffer);
  const tags = new Int32Array(2048).fill(-1);
  const state = { needsHelp: false, flushCache: () => tags.fill(-1), run };

  // The cycles that reading flash at this offset waits.
  function touch(offset) {
    const line = offset >> 3,
      at = (line & 1023) << 1,
      first = tags[at];
    if (first === line) return 0;
    const hit = tags[at + 1] === line;
    tags[at + 1] = first;
    tags[at] = line;
    return hit ? 0 : MISS_CYCLES;
  }

  function run(budget) {
    let pc = r[15] & ~1,
      n = +core.N,
      z = +core.Z,
      c = +core.C,
      v = +core.V,
      cycles = 0,
      line = -1;
    state.needsHelp = true;
    out: for (;;) {
      if (cycles >= budget) {
        state.needsHelp = false;
        break;
      }
      let op,
        offset = (pc - 0x10000000) | 0;
      if (offset >>> 0 < FLASH) {
        op = flash16[offset >> 1];
        if (offset >> 3 !== line) {
          line = offset >> 3;
          cycles += touch(offset);
        }
      } else if ((offset = (pc - 0x20000000) | 0) >>> 0 < RAM) op = ram16[offset >> 1];
      else if (pc >>> 0 < 0x4000) op = rom16[pc >> 1];
      else break;
      // What is left to do after decoding. `mode` is as in the register-offset forms: 0 to 2 store, 3 to 7 load.
      let kind = NOTHING,
        target = op & 7,
        a = 0,
        b = 0,
        carry = 0,
        result = 0,
        mode = 0,
        next = (pc + 2) | 0;
      const source = (op >> 3) & 7,
        immediate = (op >> 6) & 31;
      switch (op >> 11) {
        // LSLS
        case 0:
          a = r[source];
          result = a << immediate;
          if (immediate) c = (a >>> (32 - immediate)) & 1;
          kind = SET_FLAGS;
          break;
        // LSRS
        case 1:
          a = r[source];
          result = immediate ? (a >>> immediate) | 0 : 0;
          c = (a >>> ((immediate - 1) & 31)) & 1;
          kind = SET_FLAGS;
          break;
        // ASRS
        case 2:
          a = r[source];
          result = a >> (immediate || 31);
          c = (a >>> ((immediate - 1) & 31)) & 1;
          kind = SET_FLAGS;
          break;
        // ADDS, SUBS
        case 3:
          a = r[source];
          b = op & 0x400 ? immediate & 7 : r[immediate & 7];
          if (op & 0x200) {
            b = ~b;
            carry = 1;
          }
          kind = ADD;
          break;
        // MOVS
        case 4:
          target = (op >> 8) & 7;
          result = op & 255;
          kind = SET_FLAGS;
          break;
        // CMP
        case 5:
          a = r[(op >> 8) & 7];
          b = ~(op & 255);
          carry = 1;
          target = -1;
          kind = ADD;
          break;
        // ADDS
        case 6:
          target = (op >> 8) & 7;
          a = r[target];
          b = op & 255;
          kind = ADD;
          break;
        // SUBS
        case 7:
          target = (op >> 8) & 7;
          a = r[target];
          b = ~(op & 255);
          carry = 1;
          kind = ADD;
          break;
        // Register operations, BX and BLX
        case 8:
          if (!(op & 0x400)) {
            a = r[target];
            b = r[source];
            kind = SET_FLAGS;
            switch ((op >> 6) & 15) {
              case 0:
                result = a & b;
                break;
              case 1:
                result = a ^ b;
                break;
              case 2:
                b &= 255;
                result = b < 32 ? a << b : 0;
                if (b) c = b <= 32 ? (a >>> (32 - b)) & 1 : 0;
                break;
              case 3:
                b &= 255;
                result = b < 32 ? (a >>> b) | 0 : 0;
                if (b) c = b <= 32 ? (a >>> (b - 1)) & 1 : 0;
                break;
              case 4:
                b &= 255;
                result = a >> (b < 32 ? b : 31);
                if (b) c = (a >> (b < 32 ? b - 1 : 31)) & 1;
                break;
              case 5:
                carry = c;
                kind = ADD;
                break;
              case 6:
                b = ~b;
                carry = c;
                kind = ADD;
                break;
              case 7:
                b &= 255;
                result = (a >>> b) | (a << (32 - (b & 31)));
                if (b) c = result >>> 31;
                break;
              case 8:
                result = a & b;
                target = -1;
                break;
              case 9:
                a = 0;
                b = ~b;
                carry = 1;
                kind = ADD;
                break;
              case 10:
                b = ~b;
                carry = 1;
                target = -1;
                kind = ADD;
                break;
              case 11:
                target = -1;
                kind = ADD;
                break;
              case 12:
                result = a | b;
                break;
              case 13:
                result = Math.imul(a, b);
                break;
              case 14:
                result = a & ~b;
                break;
              default:
                result = ~b;
            }
          } else {
            const highSource = (op >> 3) & 15,
              which = (op >> 8) & 3;
            target |= (op >> 4) & 8;
            b = highSource === 15 ? (pc + 4) | 0 : r[highSource];
            a = target === 15 ? (pc + 4) | 0 : r[target];
            if (which === 1) {
              b = ~b;
              carry = 1;
              target = -1;
              kind = ADD;
            } else if (which === 3) {
              if (b < 0) break out;
              if (op & 0x80) r[14] = next | 1;
              next = b & ~1;
              cycles++;
            } else {
              result = which ? b : (a + b) | 0;
              if (target === 15) {
                next = result & ~1;
                cycles++;
              } else r[target] = result;
            }
          }
          break;
        // LDR from a literal
        case 9:
          target = (op >> 8) & 7;
          a = (((pc + 4) & ~3) + ((op & 255) << 2)) | 0;
          mode = 4;
          kind = ACCESS;
          break;
        // Loads and stores at a register offset
        case 10:
        case 11:
          a = (r[source] + r[immediate & 7]) | 0;
          mode = (op >> 9) & 7;
          kind = ACCESS;
          break;
        // Words at a constant offset
        case 12:
        case 13:
          a = (r[source] + (immediate << 2)) | 0;
          mode = (op >> 9) & 4;
          kind = ACCESS;
          break;
        // Bytes
        case 14:
        case 15:
          a = (r[source] + immediate) | 0;
          mode = ((op >> 9) & 4) | 2;
          kind = ACCESS;
          break;
        // Half-words
        case 16:
        case 17:
          a = (r[source] + (immediate << 1)) | 0;
          mode = ((op >> 9) & 4) | 1;
          kind = ACCESS;
          break;
        // Words on the stack
        case 18:
        case 19:
          target = (op >> 8) & 7;
          a = (r[13] + ((op & 255) << 2)) | 0;
          mode = (op >> 9) & 4;
          kind = ACCESS;
          break;
        // ADR
        case 20:
          r[(op >> 8) & 7] = ((pc + 4) & ~3) + ((op & 255) << 2);
          break;
        // ADD to SP
        case 21:
          r[(op >> 8) & 7] = r[13] + ((op & 255) << 2);
          break;
        // SP adjustments, extensions, PUSH and POP
        case 22:
        case 23: {
          const which = (op >> 8) & 15;
          if (which === 0) r[13] += op & 0x80 ? -((op & 127) << 2) : (op & 127) << 2;
          else if (which === 2) {
            a = r[source];
            b = immediate & 3;
            r[target] = b === 0 ? (a << 16) >> 16 : b === 1 ? (a << 24) >> 24 : b === 2 ? a & 0xffff : a & 255;
          } else if (which >> 1 === 2) {
            offset = (r[13] - 0x20000000) >> 2;
            if (offset < 16 || offset > RAM >> 2) break out;
            if (op & 256) {
              ram32[--offset] = r[14];
              cycles++;
            }
            for (let i = 7; i >= 0; i--)
              if ((op >> i) & 1) {
                ram32[--offset] = r[i];
                cycles++;
              }
            r[13] = 0x20000000 + (offset << 2);
          } else if (which >> 1 === 6) {
            offset = (r[13] - 0x20000000) >> 2;
            for (let i = op & 255; i; i &= i - 1) b++;
            if (offset < 0 || offset + b + ((op >> 8) & 1) > RAM >> 2 || (op & 256 && ram32[offset + b] < 0)) break out;
            for (let i = 0; i < 8; i++) if ((op >> i) & 1) r[i] = ram32[offset++];
            cycles += b;
            if (op & 256) {
              next = ram32[offset++] & ~1;
              cycles += 2;
            }
            r[13] = 0x20000000 + (offset << 2);
          } else break out;
          break;
        }
        // STM, LDM
        case 24:
        case 25:
          target = (op >> 8) & 7;
          offset = (r[target] - 0x20000000) | 0;
          if (offset >>> 0 > RAM - 32 || offset & 3) break out;
          offset >>= 2;
          for (let i = 0; i < 8; i++)
            if ((op >> i) & 1) {
              if (op & 0x800) r[i] = ram32[offset++];
              else ram32[offset++] = r[i];
              cycles++;
            }
          if (!(op & 0x800 && (op >> target) & 1)) r[target] = 0x20000000 + (offset << 2);
          break;
        // Conditional branches
        case 26:
        case 27:
          switch ((op >> 9) & 7) {
            case 0:
              result = z;
              break;
            case 1:
              result = c;
              break;
            case 2:
              result = n;
              break;
            case 3:
              result = v;
              break;
            case 4:
              result = c & (z ^ 1);
              break;
            case 5:
              result = n ^ v ^ 1;
              break;
            case 6:
              result = ((n ^ v) | z) ^ 1;
              break;
            default:
              break out;
          }
          if (result ^ ((op >> 8) & 1)) {
            next = (pc + 4 + ((op << 24) >> 23)) | 0;
            cycles++;
          }
          break;
        // B
        case 28:
          next = (pc + 4 + ((op << 21) >> 20)) | 0;
          cycles++;
          break;
        // BL
        case 30:
          b =
            pc >= 0x20000000
              ? ram16[(offset >> 1) + 1]
              : pc >= 0x10000000
                ? flash16[(offset >> 1) + 1]
                : rom16[(pc >> 1) + 1];
          if ((b & 0xd000) !== 0xd000) break out;
          if (pc >> 28 === 1) cycles += touch(offset + 2);
          a = (op >> 10) & 1;
          result =
            (a << 24) |
            ((((b >> 13) & 1) ^ a ^ 1) << 23) |
            ((((b >> 11) & 1) ^ a ^ 1) << 22) |
            ((op & 1023) << 12) |
            ((b & 2047) << 1);
          r[14] = (pc + 4) | 1;
          next = (pc + 4 + ((result << 7) >> 7)) | 0;
          cycles += 2;
          break;
        default:
          break out;
      }
      if (kind === ACCESS) {
        if (a & ((0x10130013 >> (mode << 2)) & 3))
          throw new Error(`HardFault: unaligned ${(a >>> 0).toString(16)} at ${pc.toString(16)}`);
        if ((offset = (a - 0x20000000) | 0) >>> 0 < RAM) {
          switch (mode) {
            case 0:
              ram32[offset >> 2] = r[target];
              break;
            case 1:
              ram16[offset >> 1] = r[target];
              break;
            case 2:
              ram8[offset] = r[target];
              break;
            case 3:
              r[target] = (ram8[offset] << 24) >> 24;
              break;
            case 4:
              r[target] = ram32[offset >> 2];
              break;
            case 5:
              r[target] = ram16[offset >> 1];
              break;
            case 6:
              r[target] = ram8[offset];
              break;
            default:
              r[target] = (ram16[offset >> 1] << 16) >> 16;
          }
        } else {
          if (mode < 3) break;
          if ((offset = (a - 0x10000000) | 0) >>> 0 < FLASH) {
            result = flash32[offset >> 2];
            cycles += touch(offset);
          } else if (a >>> 0 < 0x4000) result = rom32[a >> 2];
          else break;
          result >>= (a & 3) << 3;
          r[target] =
            mode === 4
              ? result
              : mode === 5
                ? result & 0xffff
                : mode === 6
                  ? result & 255
                  : mode === 3
                    ? (result << 24) >> 24
                    : (result << 16) >> 16;
        }
        cycles++;
      } else if (kind) {
        if (kind === ADD) {
          result = (a + b + carry) | 0;
          c = ((a & b) | ((a | b) & ~result)) >>> 31;
          v = ((a ^ result) & (b ^ result)) >>> 31;
        }
        n = result >>> 31;
        z = result === 0 ? 1 : 0;
        if (target >= 0) r[target] = result;
      }
      cycles++;
      pc = next;
    }
    r[15] = pc;
    core.N = !!n;
    core.Z = !!z;
    core.C = !!c;
    core.V = !!v;
    return cycles;
  }
  return state;
}
