/* How much memory the command may take for a large job. */
#pragma once

#include <stdint.h>

/* What the machine has available, within the limits of our control groups. UINT64_MAX if nothing tells. */
uint64_t memory_room_bytes(void);

/* What `ulimit -v` and `ulimit -d` leave to this process. */
uint64_t memory_room_of_process_bytes(void);
