/* The second half of a scan: from a snapshot to the payload of a CHUNK_SCAN. */
#pragma once

#include "companion/scan/snapshot.h"

/* For a large heap it asks `pause` now and then, and returns NULL if that ends it. */
GBytes *summary_make(Snapshot *snapshot, Pause pause);
