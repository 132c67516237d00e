/* A log on tmpfs is memory that the program's control group pays for, and that the kernel cannot drop. */
#pragma once

#include <stdint.h>

/*
 * How many more bytes logs may take in `directory`, which lies in memory; UINT64_MAX under no limit. The
 * files there get an eighth of the limit at most, and none of the last eighth that is free. Call it inside
 * deep_run().
 */
uint64_t memory_limit_room_for_logs(const char *directory);
