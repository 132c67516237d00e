/* Writes and removes the jumps that lead a running process's linked-in allocators to the recorder. */
#pragma once

#include "companion/attach/target.h"
#include "preload/format/attach.h"

/* Each allocator gets all of its jumps or none. The recorder sees for itself which. */
void remote_patches_apply(Target *target, const AttachPatches *patches);

/* Returns false if they had to stay. They also stay if another command has begun to record. */
bool remote_patches_remove(const Target *target, const AttachPatches *patches, uint64_t state_address);
