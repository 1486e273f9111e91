// What a Pico or an ESP32 has and MicroPython's qemu port lacks.

#include "mpconfigport.h"

#undef MICROPY_PY_SYS_STDIO_BUFFER
#undef MICROPY_PY_SELECT
#undef MICROPY_PY_TIME
#define MICROPY_PY_SYS_STDIO_BUFFER (1)
#define MICROPY_PY_SELECT (1)
#define MICROPY_PY_TIME (1)

// An idle board sleeps, so that the emulator leaves the host's cores alone.
#define MICROPY_INTERNAL_WFE(timeout_ms) __asm volatile ("wfi")
