/* A copy of a profile that is still being built, to be finished while the original goes on. */
#pragma once

#include "analyzer/profile/profile.h"

/* Shares the original's stacks, symbolizer and strings. */
Profile *profile_copy(const Profile *profile);
