/* Describes the program in the log, and tells the user where the log is. Call these inside deep_run(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The name that the log's own name starts with. */
const char *image_name(void);

/* Writes the executable, the arguments and the allocator. */
void image_log_describe(uint32_t flags);

/* Prints the closing line. If the run may have other logs, the command in it names the directory. */
void image_log_announce(bool is_only_log);
