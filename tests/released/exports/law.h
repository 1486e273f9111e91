// Exported by Evoboard.
//
// Problem: cart
// Program: (DEFUN ADF0 (ARG0) (SIN (* -2 ARG0))) (- (ADF0 X) (+ (DELAY V) (RLOG (EXP V))))
// Period: 0.02 s
//
// Sensor 0: X, -40 to 40 m
// Sensor 1: V, -8 to 8 m/s
// Output 0: FORCE, -1 to 1 N, safe at 0
//
//     static law_state state;
//     double sensors[LAW_SENSORS], outputs[LAW_OUTPUTS];
//     law_step(&state, sensors, outputs);  // every LAW_PERIOD_US microseconds

#ifndef EVB_LAW_INCLUDED
#define EVB_LAW_INCLUDED

#include <stdint.h>

// The interpreter, shared by all exported controllers. It is correct with a 16-bit int.
#ifndef EVB_MACHINE_H
#define EVB_MACHINE_H

#define EVB_ONE INT32_C(32768)
#define EVB_LIMIT INT32_C(536870911)

enum { EVB_AT_SENSORS = 8, EVB_AT_OUTPUTS, EVB_AT_CELLS, EVB_AT_STACK, EVB_AT_FUEL, EVB_AT_CODE = 14 };
enum { EVB_PROGRAM_COUNTER, EVB_STACK_POINTER, EVB_RETURN_POINTER, EVB_FIRST_SENSOR };
enum {
    EVB_ADD = 0, EVB_SUB = 1, EVB_MUL = 2, EVB_DIV = 3, EVB_GT = 4, EVB_MIN = 5, EVB_MAX = 6,
    EVB_AND = 7, EVB_OR = 8, EVB_XOR = 9, EVB_NEG = 10, EVB_ABS = 11, EVB_SQRT = 12, EVB_FLOOR = 13,
    EVB_POW2 = 14, EVB_LOG2 = 15, EVB_MINUS_ONE = 16, EVB_ZERO = 17, EVB_PLUS_ONE = 18, EVB_SELECT = 19,
    EVB_POP = 20, EVB_END = 21, EVB_AGAIN = 22, EVB_WHOLE = 23, EVB_PICK = 24, EVB_STORE = 25,
    EVB_ACCUMULATE = 26, EVB_RETURN = 27, EVB_FRACTION = 28, EVB_JUMP = 29, EVB_JUMP_UNLESS = 30,
    EVB_CALL = 31, EVB_NUMBER = 33, EVB_ACT = 64, EVB_LOAD = 128
};

static inline int32_t evb_saturate(int64_t value) {
    return value > EVB_LIMIT ? EVB_LIMIT : value < -EVB_LIMIT ? -EVB_LIMIT : (int32_t)value;
}

static inline int32_t evb_binary(uint8_t code, int32_t a, int32_t b) {
    switch (code) {
    case EVB_ADD: return evb_saturate(a + b);
    case EVB_SUB: return evb_saturate(a - b);
    case EVB_MUL: return evb_saturate((int64_t)a * b / EVB_ONE);
    case EVB_DIV: return b == 0 ? EVB_ONE : evb_saturate((int64_t)a * EVB_ONE / b);
    case EVB_GT: return a > b ? EVB_ONE : -EVB_ONE;
    case EVB_MIN: return a < b ? a : b;
    case EVB_MAX: return a > b ? a : b;
    case EVB_AND: return a & b & EVB_LIMIT;
    case EVB_OR: return (a | b) & EVB_LIMIT;
    default: return (a ^ b) & EVB_LIMIT;
    }
}

static inline int32_t evb_unary(uint8_t code, int32_t a) {
    int32_t magnitude = a < 0 ? -a : a;
    int32_t whole = a - (a & (EVB_ONE - 1));
    int32_t result = 0;
    switch (code) {
    case EVB_NEG: return -a;
    case EVB_ABS: return magnitude;
    case EVB_FLOOR: return evb_saturate(whole);
    case EVB_POW2:
        whole /= EVB_ONE;
        return whole > 13 ? EVB_LIMIT : whole < -15 ? 0 : INT32_C(1) << (whole + 15);
    case EVB_SQRT:
        for (int32_t place = INT32_C(1) << 21; place > 0; place >>= 1) {
            if ((int64_t)(result + place) * (result + place) <= (int64_t)magnitude * EVB_ONE) result += place;
        }
        return result;
    default:
        for (result = -15; magnitude > 1; magnitude >>= 1) result++;
        return result * EVB_ONE;
    }
}

static inline uint16_t evb_word(const uint8_t *at) {
    return (uint16_t)(at[0] | (uint16_t)at[1] << 8);
}

static inline int32_t evb_signed(const uint8_t *at, int count) {
    int32_t value = (at[--count] ^ 128) - 128;
    while (count > 0) value = value * 256 + at[--count];
    return value;
}

static inline int evb_restart(const uint8_t *image, int32_t *memory) {
    int slot = EVB_FIRST_SENSOR + image[EVB_AT_SENSORS];
    for (int left = image[EVB_AT_OUTPUTS]; left > 0; left--) memory[slot++] = 0;
    memory[EVB_PROGRAM_COUNTER] = EVB_AT_CODE;
    memory[EVB_STACK_POINTER] = slot + image[EVB_AT_CELLS];
    memory[EVB_RETURN_POINTER] = memory[EVB_STACK_POINTER] + image[EVB_AT_STACK];
    return 0;
}

static inline int evb_tick(const uint8_t *image, int32_t *memory) {
    if (memory[EVB_PROGRAM_COUNTER] == 0) evb_restart(image, memory);
    uint16_t pc = (uint16_t)memory[EVB_PROGRAM_COUNTER];
    int32_t *top = memory + memory[EVB_STACK_POINTER] - 1;
    uint16_t fuel = evb_word(image + EVB_AT_FUEL);
    int whole_pass = pc == EVB_AT_CODE;
    for (;;) {
        uint8_t code = image[pc++];
        if (code >= EVB_LOAD) {
            *++top = memory[code - EVB_LOAD];
        } else if (code >= EVB_ACT) {
            memory[EVB_FIRST_SENSOR + image[EVB_AT_SENSORS]] = code - EVB_ACT;
            break;
        } else if (code < EVB_NEG) {
            top--;
            top[0] = evb_binary(code, top[0], top[1]);
        } else if (code < EVB_MINUS_ONE) {
            *top = evb_unary(code, *top);
        } else if (code < EVB_SELECT) {
            *++top = (code - EVB_ZERO) * EVB_ONE;
        } else if (code == EVB_SELECT) {
            top -= 2;
            top[0] = top[0] > 0 ? top[1] : top[2];
        } else if (code == EVB_POP) {
            top--;
        } else if (code == EVB_END) {
            pc = EVB_AT_CODE;
            break;
        } else if (code == EVB_AGAIN) {
            if (whole_pass) return evb_restart(image, memory);
            whole_pass = 1;
            pc = EVB_AT_CODE;
        } else if (code == EVB_WHOLE) {
            *++top = evb_signed(image + pc++, 1) * EVB_ONE;
        } else if (code == EVB_FRACTION || code == EVB_NUMBER) {
            uint8_t count = code == EVB_FRACTION ? 2 : 4;
            *++top = evb_signed(image + pc, count);
            pc = (uint16_t)(pc + count);
        } else if (code == EVB_PICK) {
            top[1] = *(top - image[pc++]);
            top++;
        } else if (code == EVB_STORE) {
            memory[image[pc++]] = *top--;
        } else if (code == EVB_ACCUMULATE) {
            int32_t *cell = memory + image[pc++];
            int32_t divisor = *top--;
            int32_t owed = evb_binary(EVB_ADD, cell[1], *top);
            int32_t paid = evb_binary(EVB_DIV, owed, divisor);
            cell[1] = evb_binary(EVB_SUB, owed, evb_binary(EVB_MUL, paid, divisor));
            *top = cell[0] = evb_binary(EVB_ADD, cell[0], paid);
        } else if (code == EVB_RETURN) {
            int32_t result = *top;
            top -= image[pc];
            *top = result;
            pc = (uint16_t)memory[memory[EVB_RETURN_POINTER]++];
        } else {
            uint16_t target = evb_word(image + pc);
            pc = (uint16_t)(pc + 2);
            if (code == EVB_JUMP_UNLESS && *top-- > 0) continue;
            if ((code == EVB_CALL || target < pc) && fuel-- == 0) return evb_restart(image, memory);
            if (code == EVB_CALL) {
                int32_t frame = --memory[EVB_RETURN_POINTER];
                if (top - memory + image[target + 2] >= frame) return evb_restart(image, memory);
                memory[frame] = pc;
                target = (uint16_t)(target + 3);
            }
            pc = target;
        }
    }
    memory[EVB_PROGRAM_COUNTER] = pc;
    memory[EVB_STACK_POINTER] = (int32_t)(top - memory) + 1;
    return 1;
}

// Rounds to nearest, ties to even. A scale of zero passes a word of bits.
static inline int32_t evb_encode(double reading, double scale) {
    double value = scale == 0 ? reading : reading / scale * EVB_ONE;
    if (value >= (double)EVB_LIMIT) return EVB_LIMIT;
    if (value <= -(double)EVB_LIMIT) return -EVB_LIMIT;
    int32_t whole = (int32_t)value;
    if (scale == 0) return whole & EVB_LIMIT;
    double rest = value - (double)whole;
    if (rest > 0.5 || (rest == 0.5 && whole % 2)) return whole + 1;
    return rest < -0.5 || (rest == -0.5 && whole % 2) ? whole - 1 : whole;
}

typedef struct { double safe, unit, low, high; } evb_scaling;

static inline double evb_decode(int32_t output, const evb_scaling *scaling) {
    if (scaling->unit == 0) return (double)output;
    double value = scaling->safe + (double)output * scaling->unit;
    return value < scaling->low ? scaling->low : value > scaling->high ? scaling->high : value;
}

#endif

#define LAW_SENSORS 2
#define LAW_OUTPUTS 1
#define LAW_PERIOD_US UINT32_C(20000)

enum {
    LAW_SENSOR_X = 0,
    LAW_SENSOR_V = 1,
};

enum {
    LAW_OUTPUT_FORCE = 0,
};

// All zeros is a fresh state, so a static one needs no reset before its first step.
typedef struct { int32_t memory[35]; } law_state;

static inline void law_reset(law_state *state) {
    for (int slot = 0; slot < 35; slot++) state->memory[slot] = 0;
}

// One tick in Q14.15 integers. Returns 0, with all outputs zero, if the program made no decision.
static inline int law_tick(law_state *state, const int32_t *sensors, int32_t *outputs) {
    static const uint8_t image[] = {235, 1, 223, 0, 93, 78, 111, 108, 2, 1, 2, 27, 4, 0, 131, 31, 37, 0, 134,
        132, 25, 6, 132, 31, 105, 0, 31, 50, 0, 0, 1, 18, 16, 19, 25, 5, 21,
        32, 1, 2, 23, 254, 24, 1, 2, 31, 157, 0, 27, 1, 32, 1, 5, 24, 0, 11,
        24, 1, 15, 14, 3, 18, 1, 24, 1, 11, 24, 1, 28, 123, 248, 2, 28, 227,
        28, 0, 24, 2, 2, 28, 173, 195, 0, 24, 2, 2, 28, 172, 127, 0, 24, 2,
        2, 24, 3, 15, 28, 185, 88, 2, 0, 17, 19, 27, 2, 32, 1, 4, 24, 0, 33,
        170, 184, 0, 0, 2, 24, 0, 24, 1, 13, 1, 24, 0, 28, 189, 1, 2, 28,
        166, 6, 0, 24, 1, 2, 28, 232, 30, 0, 24, 1, 2, 28, 181, 88, 0, 24,
        1, 2, 18, 0, 24, 2, 14, 2, 27, 3, 32, 1, 5, 24, 0, 24, 1, 28, 95,
        20, 2, 28, 0, 64, 0, 13, 33, 63, 36, 3, 0, 2, 1, 24, 0, 28, 190, 40,
        2, 24, 0, 2, 24, 0, 28, 93, 253, 2, 28, 37, 21, 0, 24, 1, 2, 28,
        122, 173, 0, 24, 1, 2, 18, 0, 18, 24, 2, 1, 2, 24, 2, 2, 27, 3, 161,
        161};
    int32_t *slot = state->memory + EVB_FIRST_SENSOR;
    for (int at = 0; at < LAW_SENSORS; at++) *slot++ = evb_saturate(sensors[at]);
    int decided = evb_tick(image, state->memory);
    for (int at = 0; at < LAW_OUTPUTS; at++) outputs[at] = *slot++;
    return decided;
}

// One tick in physical units. Returns 0, with safe outputs, on no decision or a reading that is NaN.
static inline int law_step(law_state *state, const double *sensors, double *outputs) {
    static const double scales[] = {1.0, 1.0};
    static const evb_scaling scalings[] = {
        {0.0, 3.0517578125e-05, -1.0, 1.0},
    };
    int32_t raw[LAW_SENSORS + LAW_OUTPUTS] = {0};
    int decided = 1;
    for (int at = 0; at < LAW_SENSORS; at++) {
        if (sensors[at] != sensors[at]) decided = 0;
        else raw[at] = evb_encode(sensors[at], scales[at]);
    }
    decided = decided && law_tick(state, raw, raw + LAW_SENSORS);
    for (int at = 0; at < LAW_OUTPUTS; at++) outputs[at] = evb_decode(raw[LAW_SENSORS + at], &scalings[at]);
    return decided;
}

// Returns 1 if this build computes the same numbers as the simulator.
static inline int law_self_test(void) {
    static const int32_t vectors[][LAW_SENSORS + LAW_OUTPUTS] = {
        {-30599, 222273, -32768},
        {71535, -249781, 32768},
        {1053905, -246033, 32768},
        {-608705, 259976, -32768},
        {267671, 11448, -32768},
        {824813, 69055, -32768},
        {-271204, 25311, -32768},
        {613989, 20080, -32768},
        {1037125, -220200, 32768},
        {378485, -98496, 32768},
        {813717, -231451, 32768},
        {-75782, 19197, 32768},
        {-114530, 114323, -32768},
        {536870911, 0, -32768},
        {-1, -536870911, 32768},
        {536870911, -1, 32768},
    };
    law_state state = {{0}};
    int32_t outputs[LAW_OUTPUTS];
    for (unsigned row = 0; row < sizeof vectors / sizeof vectors[0]; row++) {
        law_tick(&state, vectors[row], outputs);
        for (int at = 0; at < LAW_OUTPUTS; at++) {
            if (outputs[at] != vectors[row][LAW_SENSORS + at]) return 0;
        }
    }
    return 1;
}

#endif
