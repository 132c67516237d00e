/* Makes the log of a made-up program that does a little of everything. */
#pragma once

#include "tests/unit/log/log_builder.h"

/* The same seed gives the same log. Its header lets it be folded. */
LogBuilder random_log_make(uint32_t seed);
