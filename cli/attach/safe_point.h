/*
 * Finds a thread that can call dlopen: one that is not inside the allocator, the loader, the recorder or a
 * signal handler, and has stack to spare. It stops threads and looks, and sets no breakpoint, because a
 * breakpoint that outlived this command would kill the process.
 */
#pragma once

#include "cli/attach/target.h"
#include "cli/attach/tracee.h"

/* Gives up after a few seconds, with no thread held and nothing changed. */
bool safe_point_hold(const Target *target, Tracee *tracee, GError **error);
