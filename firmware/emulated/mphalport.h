#include <stddef.h>

#include "shared/runtime/interrupt_char.h"

void board_init(void);
