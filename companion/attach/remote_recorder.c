/* Controls the recorder in another process. */
#include "companion/attach/remote_recorder.h"

#include "companion/attach/injection.h"
#include "companion/attach/remote_patches.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

enum { WATCH_STEP_US = 2000, HEARTBEAT_WATCH_US = 1000000, OWN_ENDING_WATCH_US = 20000 };

G_STATIC_ASSERT(sizeof(AttachRequest) <= INJECTION_DATA_BYTES && PATH_MAX <= INJECTION_DATA_BYTES &&
                sizeof(AttachPatches) <= INJECTION_DATA_BYTES);

/* All zero if the process has ended. */
static AttachState read_state(const RemoteRecorder *recorder)
{
    AttachState state = {0};
    target_read(recorder->target, recorder->state_address, &state, sizeof state);
    return state;
}

/* Waits for the heartbeat or the phase to change, and returns the state then. */
static AttachState watch_state(const RemoteRecorder *recorder, AttachState first, gint64 patience_us)
{
    AttachState state = read_state(recorder);
    gint64 deadline_us = g_get_monotonic_time() + patience_us;
    while (state.phase == first.phase && state.heartbeat == first.heartbeat &&
           g_get_monotonic_time() < deadline_us) {
        g_usleep(WATCH_STEP_US);
        state = read_state(recorder);
    }
    return state;
}

static bool refuse_as_taken(const Target *target, GError **error)
{
    return target_refuse(target, error,
                         "it is already being recorded; stop the other 'heapprof record' first");
}

static bool check_loaded_recorder(RemoteRecorder *recorder, GError **error)
{
    const Target *target = recorder->target;
    recorder->state_address = live_module_symbol(target->recorder, ATTACH_STATE_SYMBOL);
    AttachState state = read_state(recorder);
    if (state.version != ATTACH_VERSION)
        return target_refuse(target, error,
                             "it holds %s, of another release; use that release, or restart it",
                             target->recorder->path);
    if (state.phase == ATTACH_PRELOADED)
        return target_refuse(
            target, error,
            "it was started with the recorder, but its log is gone or cannot be opened; start it "
            "again");
    if (state.phase != ATTACH_RECORDING)
        return true;
    /*
     * The other command may have died, which an idle process does not notice. Its heartbeat has then stopped.
     */
    recorder->request.abandoned_run_id = state.run_id;
    return watch_state(recorder, state, HEARTBEAT_WATCH_US).heartbeat == state.heartbeat ||
           refuse_as_taken(target, error);
}

static bool check_library_visible(const Target *target, const char *library_path, GError **error)
{
    g_autofree char *inside = target_path(target, library_path);
    return access(inside, F_OK) == 0 ||
           target_refuse(target, error,
                         "it runs in a container or a chroot, where %s is not visible; copy that file to %s, "
                         "or run heapprof inside",
                         library_path, inside);
}

static bool call_libc(Injection *injection, const char *name, uint64_t first, uint64_t second,
                      uint64_t *result, GError **error)
{
    uint64_t function = live_module_symbol(injection->target->libc, name);
    return injection_call(injection, function, first, second, result, error);
}

/* The second call of dlerror frees the message, so that the program never sees it. */
static void explain_failed_load(Injection *injection, GError **error)
{
    uint64_t address = 0;
    char cause[512] = "";
    if (!call_libc(injection, "dlerror", 0, 0, &address, error))
        return;
    for (size_t i = 0; i < sizeof cause - 1; i++)
        if (!target_read(injection->target, address + i, &cause[i], 1) || !cause[i])
            break;
    if (call_libc(injection, "dlerror", 0, 0, NULL, error))
        target_refuse(
            injection->target, error,
            "it could not load the recorder: %s; install heapprof where user %u can read and run it", cause,
            injection->target->uid);
}

static bool load_library(RemoteRecorder *recorder, Injection *injection, const char *path, GError **error)
{
    Target *target = recorder->target;
    if (!target_write(target, injection->data_address, path, strlen(path) + 1))
        return target_refuse(target, error, "it has ended");
    if (!call_libc(injection, "dlopen", injection->data_address, RTLD_NOW | RTLD_LOCAL, NULL, error) ||
        !target_refresh(target, error))
        return false;
    if (!target->recorder) {
        explain_failed_load(injection, error);
        return false;
    }
    recorder->state_address = live_module_symbol(target->recorder, ATTACH_STATE_SYMBOL);
    return read_state(recorder).version == ATTACH_VERSION ||
           target_refuse(target, error, "its %s is of another release; replace that file, and restart it",
                         path);
}

static bool send_request(RemoteRecorder *recorder, Injection *injection, const char *symbol, GError **error)
{
    const Target *target = recorder->target;
    AttachRequest *request = &recorder->request;
    if (!target_write(target, injection->data_address, request, sizeof *request))
        return target_refuse(target, error, "it has ended");
    uint64_t function = live_module_symbol(target->recorder, symbol);
    bool was_waiting = tracee_is_waiting(&injection->tracee);
    return injection_call(injection, function, injection->data_address, was_waiting, NULL, error) &&
           (target_read(target, injection->data_address, request, sizeof *request) ||
            target_refuse(target, error, "it has ended"));
}

static bool check_outcome(const Target *target, const AttachRequest *request, GError **error)
{
    if (request->outcome == ATTACH_NO_LOG)
        return target_refuse(target, error,
                             "it cannot create a log in %.*s: %s; name a directory with -o where user %u can "
                             "write",
                             (int)sizeof request->directory, request->directory,
                             g_strerror(request->log_errno), target->uid);
    if (request->outcome == ATTACH_BUSY)
        return target_refuse(target, error,
                             "a thread is still inside a call of the last recording; try again");
    return request->outcome == ATTACH_DONE || refuse_as_taken(target, error);
}

static bool ask_for_patches(RemoteRecorder *recorder, Injection *injection, GError **error)
{
    const Target *target = recorder->target;
    AttachPatches *patches = &recorder->patches;
    uint64_t function = live_module_symbol(target->recorder, ATTACH_PATCHES_SYMBOL);
    if (function && !injection_call(injection, function, injection->data_address, 0, NULL, error))
        return false;
    if (!function || !target_read(target, injection->data_address, patches, sizeof *patches) ||
        patches->set_count > ATTACH_MAX_PATCH_SETS)
        patches->set_count = 0;
    return true;
}

static bool borrow_and_send(RemoteRecorder *recorder, const char *symbol, GError **error)
{
    Injection injection;
    if (!injection_begin(&injection, recorder->target, error))
        return false;
    bool is_sent = send_request(recorder, &injection, symbol, error);
    injection_end(&injection);
    return is_sent;
}

/* The jumps are written before the log starts and removed after it ends, so no free is missed meanwhile. */
static bool ask_to_start(RemoteRecorder *recorder, const char *library_path, GError **error)
{
    Target *target = recorder->target;
    Injection injection;
    if (!(target->recorder ? check_loaded_recorder(recorder, error)
                           : check_library_visible(target, library_path, error)) ||
        !injection_begin(&injection, target, error))
        return false;
    bool is_loaded = target->recorder && read_state(recorder).phase != ATTACH_LOADING;
    bool is_sent =
        (is_loaded || load_library(recorder, &injection, library_path, error)) &&
        ask_for_patches(recorder, &injection, error) &&
        (recorder->patches.set_count || send_request(recorder, &injection, ATTACH_START_SYMBOL, error));
    injection_end(&injection);
    if (!is_sent || !recorder->patches.set_count)
        return is_sent;
    /* The borrowed thread had to go back first: it may have stopped just where a jump is to go. */
    remote_patches_apply(target, &recorder->patches);
    is_sent = borrow_and_send(recorder, ATTACH_START_SYMBOL, error);
    if (!is_sent || recorder->request.outcome != ATTACH_DONE)
        remote_patches_remove(target, &recorder->patches, recorder->state_address);
    return is_sent;
}

bool remote_recorder_start(RemoteRecorder *recorder, const char *library_path, GError **error)
{
    if (!ask_to_start(recorder, library_path, error))
        return false;
    /* Another command attached after we read the state. It may have died since, so we try once more. */
    if (recorder->request.outcome == ATTACH_TAKEN && !ask_to_start(recorder, library_path, error))
        return false;
    return check_outcome(recorder->target, &recorder->request, error);
}

static void write_field(const RemoteRecorder *recorder, size_t offset, uint64_t value)
{
    target_write(recorder->target, recorder->state_address + offset, &value, sizeof value);
}

bool remote_recorder_keep(const RemoteRecorder *recorder)
{
    AttachState state = read_state(recorder);
    if (state.phase != ATTACH_RECORDING || state.run_id != recorder->request.run_id)
        return false;
    write_field(recorder, offsetof(AttachState, heartbeat), state.heartbeat + 1);
    return true;
}

bool remote_recorder_stop(RemoteRecorder *recorder)
{
    Target *target = recorder->target;
    AttachState state = read_state(recorder);
    if (state.run_id != recorder->request.run_id)
        return true;
    /*
     * We first ask the next hook to end the log. A busy program then stops recording on time, and is more
     * often outside the hooks, where we can stop it.
     */
    write_field(recorder, offsetof(AttachState, ending_run_id), state.run_id);
    if (state.phase == ATTACH_RECORDING)
        watch_state(recorder, state, OWN_ENDING_WATCH_US);
    bool is_stopped = target_refresh(target, NULL) && target_is_alive(target) &&
                      borrow_and_send(recorder, ATTACH_STOP_SYMBOL, NULL);
    is_stopped &= remote_patches_remove(target, &recorder->patches, recorder->state_address);
    return is_stopped || !target_is_alive(target);
}
