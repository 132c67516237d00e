/* How much memory the players may take. */
#pragma once

#include <stdint.h>

/* What the machine has available, within the limits of our control groups. UINT64_MAX if nothing tells. */
uint64_t memory_room_bytes(void);
