/* Which processes of the logs the user chose, and when those end. */
#pragma once

#include "analyzer/log/log_set.h"

/* `wanted` is a name or a pid, or NULL for all. */
bool choice_has_process(const char *wanted, const LogInfo *info, const LogProcess *process);

/* The last that is known of the chosen processes, from the start of their run; 0 if there are none. */
uint64_t choice_end_ns(const char *wanted, const LogSet *logs);
