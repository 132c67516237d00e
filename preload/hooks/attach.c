/*
 * What `heapprof record --pid` calls on one of the program's threads, with signals blocked. The hooks are
 * installed before the log starts and removed after it ends, so no free is missed while the log is open.
 */
#include "preload/hooks/late_binding.h"
#include "preload/hooks/linked.h"
#include "preload/record/allocator_watch.h"
#include "preload/record/failures.h"
#include "preload/record/lease.h"
#include "preload/record/module_log.h"
#include "preload/record/process.h"
#include "preload/sys/kernel.h"

EXPORTED void heapprof_attach_patches(AttachPatches *patches);
EXPORTED void heapprof_attach_start(AttachRequest *request, bool was_waiting);
EXPORTED void heapprof_attach_stop(AttachRequest *request, bool was_waiting);

/* The process's id while one of these calls runs. A forked child that inherits its parent's is not busy. */
static _Atomic uint32_t busy_pid;

static bool enter(void)
{
    uint32_t pid = kernel_pid();
    return atomic_exchange(&busy_pid, pid) != pid;
}

static bool is_recording_for_another(uint64_t own_run_id)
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

/* Runs once, under dl_iterate_phdr, whose lock keeps modules from being removed meanwhile. */
static int log_unhooked(struct dl_phdr_info *unused_info, size_t unused_size, void *unused)
{
    (void)unused_info, (void)unused_size, (void)unused;
    module_log_check_all();
    return 1;
}

/* Under dl_iterate_phdr too, for the same reason. */
static int list_patches(struct dl_phdr_info *unused_info, size_t unused_size, void *patches)
{
    (void)unused_info, (void)unused_size;
    linked_prepare_late(patches);
    return 1;
}

void heapprof_attach_patches(AttachPatches *patches)
{
    patches->set_count = 0;
    if (!enter())
        return;
    if (heapprof_attach_state.phase != ATTACH_PRELOADED)
        dl_iterate_phdr(list_patches, patches);
    busy_pid = 0;
}

void heapprof_attach_start(AttachRequest *request, bool was_waiting)
{
    request->outcome = ATTACH_TAKEN;
    if (!enter())
        return;
    if (!is_recording_for_another(request->abandoned_run_id)) {
        process_detach();
        late_binding_install();
        process_attach(request, linked_start_late);
        if (request->outcome == ATTACH_DONE) {
            failures_start();
            dl_iterate_phdr(log_unhooked, NULL);
            allocator_watch_ask_borrowed(was_waiting);
        } else {
            stop();
        }
    }
    busy_pid = 0;
}

void heapprof_attach_stop(AttachRequest *request, bool was_waiting)
{
    request->outcome = ATTACH_TAKEN;
    if (!enter())
        return;
    if (!is_recording_for_another(request->run_id)) {
        if (heapprof_attach_state.phase == ATTACH_RECORDING)
            allocator_watch_ask_borrowed(was_waiting);
        stop();
        request->outcome = ATTACH_DONE;
    }
    busy_pid = 0;
}
