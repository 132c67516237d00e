/* Cargo's own programs go unrecorded on purpose, so they are no gap in a profile. */
#pragma once

#include "analyzer/profile/profile.h"

/* Removes them, and all that they started, from an array of UnfollowedChild. */
void cargo_children_remove(GArray *unfollowed);
