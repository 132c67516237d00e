/* What keeps an attached recording going: the heartbeat that `heapprof record --pid` writes from outside. */
#pragma once

#include "preload/format/attach.h"
#include "preload/sys/compiler.h"

#include <stdbool.h>

extern EXPORTED volatile AttachState heapprof_attach_state;

void lease_start(uint64_t run_id);

/* Whether the command has asked for the end, or has gone. */
bool lease_has_ended(void);
