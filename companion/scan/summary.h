/* The second half of a scan: from a snapshot to the payload of a CHUNK_SCAN. */
#pragma once

#include "companion/scan/snapshot.h"

GBytes *summary_make(Snapshot *snapshot);
