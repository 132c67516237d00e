/*
 * Finds a thread that can call dlopen: one that is not inside the allocator, the loader, the recorder or a
 * signal handler, and has stack to spare. It stops threads and looks, and sets no breakpoint, because a
 * breakpoint that outlived this command would kill the process.
 */
#pragma once

#include "companion/attach/target.h"
#include "companion/attach/tracee.h"

/* Gives up after a few seconds, with no thread held and nothing changed. */
bool safe_point_hold(const Target *target, Tracee *tracee, GError **error);
