/* Follows the logs between requests, so that a request has little left to read. */
#include "viewer/serve/live_run.h"

#include "analyzer/base/error.h"
#include "analyzer/load/loader.h"
#include "viewer/export/export.h"
#include "viewer/export/sink.h"

enum { SLICE_US = 30000, REST_US = 1000000 };

struct LiveRun {
    uint64_t run_id;
    char **directories;
    const char *followed[2];
    Loader *loader; /* NULL until the run has a log */
    bool is_in_round;
    gint64 due_us;
};

LiveRun *live_run_new(uint64_t run_id, char **directories)
{
    LiveRun *run = g_new(LiveRun, 1);
    *run = (LiveRun){.run_id = run_id, .directories = directories};
    return run;
}

static bool find_logs(LiveRun *run)
{
    for (char **directory = run->directories; !run->loader && *directory; directory++) {
        run->followed[0] = *directory;
        g_autoptr(LogSet) logs = log_set_of_run(*directory, run->run_id);
        LoadOptions options = {
            .followed = run->followed, .range = RANGE_WHOLE, .is_live_only_while_running = true};
        run->loader = logs ? loader_new(logs, &options, NULL) : NULL;
    }
    return run->loader;
}

static void read_slice(LiveRun *run)
{
    run->is_in_round = find_logs(run) && !loader_read(run->loader, SLICE_US);
    run->due_us = run->is_in_round ? 0 : g_get_monotonic_time() + REST_US;
}

int live_run_follow(LiveRun *run)
{
    if (g_get_monotonic_time() >= run->due_us)
        read_slice(run);
    return (int)MAX((run->due_us - g_get_monotonic_time() + 999) / 1000, 0);
}

/* A collector cannot show a note, and would draw a log that has stopped as a heap that stays level. */
static bool check_is_current(const Profile *profile, GError **error)
{
    for (uint32_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].is_log_cut && profile->processes[i].end == LOG_END_NONE)
            return FAIL(error, BAD_LOG,
                        "the log of process %u has stopped, so its heap is unknown; 'heapprof report' on "
                        "that machine says why",
                        profile->processes[i].pid);
    return true;
}

static GBytes *write_pprof(const View *view, Figure figure, uint64_t unix_ns, GError **error)
{
    GString *bytes = g_string_new(NULL);
    FILE *stream = sink_appending(bytes);
    ExportOptions options = {&pprof_format, figure, pprof_format.style, pprof_format.default_max_bytes,
                             true,          unix_ns};
    g_autofree char *caveats = export_write(stream, view, &options, error);
    fclose(stream);
    g_autoptr(GBytes) pprof = g_string_free_to_bytes(bytes);
    return caveats ? g_steal_pointer(&pprof) : NULL;
}

GBytes *live_run_pprof(LiveRun *run, Figure figure, GError **error)
{
    /* A round that began earlier knows only what the logs held then. */
    while (run->is_in_round)
        read_slice(run);
    uint64_t unix_ns = (uint64_t)g_get_real_time() * 1000;
    do
        read_slice(run);
    while (run->is_in_round);
    g_autoptr(Builder) builder = NULL;
    const View *view = run->loader ? loader_result(run->loader, &builder, NULL) : NULL;
    if (!view)
        return FAIL_NULL(error, BAD_LOG, "the program has no log yet; try again");
    return check_is_current(view->profile, error) ? write_pprof(view, figure, unix_ns, error) : NULL;
}
