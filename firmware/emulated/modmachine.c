// Included by MicroPython's extmod/modmachine.c.

static void mp_machine_idle(void) {
    mp_event_wait_ms(1);
}

// A real reset, which the files outlive. The qemu port's own ends the emulator.
static void mp_machine_reset(void) {
    *(volatile uint32_t *)0xe000ed0c = 0x05fa0004;
    for (;;) {
    }
}

static mp_int_t mp_machine_reset_cause(void) {
    return 0;
}
