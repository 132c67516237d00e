/* Whether a thread has enough stack left for the calls that we make on it. */
#pragma once

#include "companion/attach/target.h"
#include "companion/attach/tracee.h"

/* False too if the thread is not on its own stack, because nothing tells where a coroutine's stack ends. */
bool stack_has_room(const Target *target, const Tracee *tracee);
