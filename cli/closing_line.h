/* The last line of `heapprof record` and `heapprof run`. */
#pragma once

#include "companion/launch/recording.h"

/* Says where the logs are and how to read them. The recording must have a log. */
void closing_line_print(const Recording *recording);
