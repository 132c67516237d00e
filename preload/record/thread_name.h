/* Records a thread's new name. */
#pragma once

#include <stdint.h>

void record_thread_name(uint32_t tid, const char *name);
