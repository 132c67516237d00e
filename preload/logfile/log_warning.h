/* What the recorder tells the user about its log. Call these inside deep_run(). */
#pragma once

#include "preload/format/layout.h"

/* `cause` is an errno value. */
void log_warning_not_created(int cause, bool is_for_memory_limit);

void log_warning_stopped(LogStop reason);

/* The log has reached LOG_IN_MEMORY_WARNING_BYTES on tmpfs. */
void log_warning_in_memory(void);
