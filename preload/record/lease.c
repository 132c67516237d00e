/* Watches the heartbeat. It is a count and not a time, since the command may be in another time namespace. */
#include "preload/record/lease.h"

#include "preload/sys/clock.h"

#include <stdatomic.h>

volatile AttachState heapprof_attach_state = {.version = ATTACH_VERSION};

static _Atomic uint64_t seen_heartbeat;
static _Atomic uint64_t expiry_ns;

static void renew(uint64_t heartbeat)
{
    expiry_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE) + (uint64_t)ATTACH_LEASE_MS * 1000000;
    seen_heartbeat = heartbeat;
}

void lease_start(uint64_t run_id)
{
    renew(heapprof_attach_state.heartbeat);
    heapprof_attach_state.run_id = run_id;
    heapprof_attach_state.phase = ATTACH_RECORDING;
}

bool lease_has_ended(void)
{
    uint64_t heartbeat = heapprof_attach_state.heartbeat;
    if (heartbeat != seen_heartbeat)
        renew(heartbeat);
    return heapprof_attach_state.ending_run_id == heapprof_attach_state.run_id ||
           clock_read_ns(CLOCK_MONOTONIC_COARSE) > expiry_ns;
}
