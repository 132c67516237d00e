/*
 * What `heapprof record --pid` calls on one of the program's threads, with signals blocked. The hooks are
 * installed before the log starts and removed after it ends, so no free is missed while the log is open.
 */
#include "preload/hooks/late_binding.h"
#include "preload/record/lease.h"
#include "preload/record/process.h"
#include "preload/sys/kernel.h"

EXPORTED void heapprof_attach_start(AttachRequest *request);
EXPORTED void heapprof_attach_stop(AttachRequest *request);

/* The pid while a command is in here; a forked child finds its parent's, which does not count. */
static _Atomic uint32_t occupant;

static bool enter(void)
{
    uint32_t pid = kernel_pid();
    return atomic_exchange(&occupant, pid) != pid;
}

static bool is_anothers(uint64_t own_run_id)
{
    return heapprof_attach_state.phase == ATTACH_PRELOADED ||
           (heapprof_attach_state.phase == ATTACH_RECORDING && heapprof_attach_state.run_id != own_run_id);
}

static void stop(void)
{
    process_detach();
    late_binding_remove();
    heapprof_attach_state.phase = ATTACH_IDLE;
}

void heapprof_attach_start(AttachRequest *request)
{
    request->outcome = ATTACH_TAKEN;
    if (!enter())
        return;
    if (!is_anothers(request->abandoned_run_id)) {
        process_detach();
        late_binding_install();
        process_attach(request);
        if (request->outcome != ATTACH_DONE)
            stop();
    }
    occupant = 0;
}

void heapprof_attach_stop(AttachRequest *request)
{
    request->outcome = ATTACH_TAKEN;
    if (!enter())
        return;
    if (!is_anothers(request->run_id)) {
        stop();
        request->outcome = ATTACH_DONE;
    }
    occupant = 0;
}
