/* Linked-in allocators under an attach. In a program that starts with the recorder, all is done by itself. */
#pragma once

#include "preload/format/attach.h"

/* Makes the trampolines, and lists the jumps for the command to write. The caller holds the loader's lock. */
void linked_prepare_late(AttachPatches *patches);

/* Once the log has started, inside deep_run(): records those whose jumps are in place. */
void linked_start_late(void);
