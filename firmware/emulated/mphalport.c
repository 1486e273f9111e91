// Serial input by interrupt, and clocks, for the MPS2 AN385.

#include <string.h>

#include "py/mphal.h"
#include "py/ringbuf.h"
#include "py/runtime.h"
#include "py/stream.h"
#include "uart.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_VALUE REGISTER(0x40000004)
#define TIMER_RELOAD REGISTER(0x40000008)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_INTERRUPT_CLEAR REGISTER(0x4000400c)
#define MICROSECONDS REGISTER(0x40028018)
#define MICROSECONDS_PRESCALER REGISTER(0x4002801c)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define INTERRUPT_ENABLE REGISTER(0xe000e100)
#define VECTOR_TABLE REGISTER(0xe000ed08)

enum { CLOCK_MHZ = 25, SYSTICK_VECTOR = 15, UART_RECEIVE_VECTOR = 16 };

extern const uint32_t isr_vector[];
static uint32_t vectors[UART_RECEIVE_VECTOR + 1] __attribute__((aligned(256)));

// The emulated line has no baud rate, so a whole burst must fit.
static uint8_t received_bytes[16384];
static ringbuf_t received = { received_bytes, sizeof(received_bytes), 0, 0 };

static void on_receive(void) {
    UART_INTERRUPT_CLEAR = 1 << 1;
    for (int byte; (byte = uart_rx_chr()) >= 0;) {
        if (byte == mp_interrupt_char) {
            mp_sched_keyboard_interrupt();
        } else {
            ringbuf_put(&received, byte);
        }
    }
}

// Its only job is to end a sleep every millisecond.
static void on_systick(void) {
}

void board_init(void) {
    memcpy(vectors, isr_vector, SYSTICK_VECTOR * sizeof(uint32_t));
    vectors[SYSTICK_VECTOR] = (uint32_t)on_systick;
    vectors[UART_RECEIVE_VECTOR] = (uint32_t)on_receive;
    VECTOR_TABLE = (uint32_t)vectors;

    MICROSECONDS_PRESCALER = CLOCK_MHZ - 1;
    TIMER_RELOAD = UINT32_MAX;
    TIMER_CONTROL = 1;
    SYSTICK_RELOAD = CLOCK_MHZ * 1000 - 1;
    SYSTICK_CONTROL = 7;
    UART_CONTROL |= 1 << 3;
    // A byte that came before this point raised no interrupt, and would block the line.
    on_receive();
    INTERRUPT_ENABLE = 1;
}

uintptr_t mp_hal_stdio_poll(uintptr_t flags) {
    return flags & (MP_STREAM_POLL_WR | (ringbuf_avail(&received) ? MP_STREAM_POLL_RD : 0));
}

int mp_hal_stdin_rx_chr(void) {
    int byte;
    while ((byte = ringbuf_get(&received)) < 0) {
        mp_event_wait_indefinite();
    }
    return byte;
}

mp_uint_t mp_hal_stdout_tx_strn(const char *text, size_t length) {
    uart_tx_strn(text, length);
    return length;
}

mp_uint_t mp_hal_ticks_cpu(void) {
    return -TIMER_VALUE;
}

mp_uint_t mp_hal_ticks_us(void) {
    return MICROSECONDS;
}

mp_uint_t mp_hal_ticks_ms(void) {
    return MICROSECONDS / 1000;
}

void mp_hal_delay_us(mp_uint_t duration) {
    for (mp_uint_t start = MICROSECONDS; MICROSECONDS - start < duration;) {
    }
}

void mp_hal_delay_ms(mp_uint_t duration) {
    for (mp_uint_t start = MICROSECONDS; (MICROSECONDS - start) / 1000 < duration;) {
        mp_event_wait_ms(1);
    }
}

uint64_t mp_hal_time_ns(void) {
    return MICROSECONDS * 1000ULL;
}
