/* Works out the inclusive figures of a profile's rows. */
#pragma once

#include "analyzer/profile/attribution.h"

/* Also adds a row for each own line, or function, that is on a stack and allocates nothing itself. */
void inclusive_fill(Profile *profile, Attribution *attribution);
