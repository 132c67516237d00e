/* Sorts the blocks that are live at exit into the program's, the runtime's and the libraries'. */
#include "analyzer/compare/leaks.h"

#include "analyzer/profile/holder_wording.h"
#include "analyzer/profile/wording.h"

/* Library functions that keep blocks until the end, which their caller has no way to free. */
static const char *const runtime_functions[] = {
    /* The buffers of stdin and stdout. A FILE that is never closed still counts, by its own block. */
    "_IO_file_doallocate", "_IO_wfile_doallocate", "sync_with_stdio", "^std::io::stdio::stdin",
    "^std::io::stdio::stdout",
    /* Threads, and what runs at exit. */
    "_dl_allocate_tls", "__tls_get_addr", "__cxa_atexit", "__cxa_thread_atexit", "__register_atfork",
    "pthread_setspecific", "^std::thread::current::", "^std::sync::mpmc::context::",
    /* Locales and time zones. */
    "setlocale", "^std::locale::", "gettext", "textdomain", "strerror", "tzset", "__tz_convert", "localtime",
    "gmtime", "ctime", "mktime",
    /* The environment, the loader and name services. */
    "setenv", "putenv", "__add_to_environ", "dlopen", "dlsym", "dlerror", "backtrace$", "getpwnam",
    "getpwuid", "getgrnam", "getgrgid", "__nss_", "__resolv_context_get"};

static bool names_runtime_function(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runtime_functions); i++)
        if (pattern_matches(runtime_functions[i], text))
            return true;
    return false;
}

/* Looks only inside the own line: what a callback or a constructor allocates is the program's. */
static bool is_kept_by_runtime(const Profile *profile, StackId stack)
{
    const StackNode *nodes = stack_table_stacks(profile->stack_table);
    bool is_callee_nameless = false;
    for (; stack >= STACK_FIRST; stack = nodes[stack].parent) {
        size_t count = 0;
        const Location *location = symbolizer_resolve(profile->symbolizer, nodes[stack].frame, &count);
        for (; count--; location++) {
            /*
             * After a tail call inside a libc with no debug symbols, only the source tells what was called.
             */
            if (location->code_class == CODE_OWN)
                return is_callee_nameless && names_runtime_function(profile_source_text(profile, location));
            bool is_library = location->code_class == CODE_LIBRARY;
            if (is_library && names_runtime_function(location->short_function))
                return true;
            is_callee_nameless = is_library && strstr(location->short_function, "+0x");
        }
    }
    return false;
}

Leaks leaks_find(const View *view, const Digest *digest, bool with_runtime)
{
    const Profile *profile = view->profile;
    Leaks leaks = {.lines = g_array_new(FALSE, FALSE, sizeof(Leak))};
    g_autofree guint *number_of_row = g_new0(guint, profile->line_count);
    for (guint i = 0; i < view->stack_count; i++) {
        const StackTotal *total = &view->stacks[i];
        const Figures *figures = &total->figures;
        const Location *location = profile_line(profile, total->line)->location;
        if (!location || location->code_class != CODE_OWN) {
            leaks.library_bytes += figures->live_bytes;
            continue;
        }
        leaks.has_own_code = true;
        if (!figures->live_blocks)
            continue;
        if (!with_runtime && is_kept_by_runtime(profile, total->stack)) {
            leaks.runtime_bytes += figures->live_bytes;
            continue;
        }
        if (!number_of_row[total->line]) {
            Leak fresh = {.line = digest_line_at(digest, profile, location)};
            g_array_append_val(leaks.lines, fresh);
            number_of_row[total->line] = leaks.lines->len;
        }
        Leak *leak = &g_array_index(leaks.lines, Leak, number_of_row[total->line] - 1);
        leak->line.values[FIGURE_LIVE] += figures->live_bytes;
        leak->blocks += figures->live_blocks;
        leaks.bytes += figures->live_bytes;
        leaks.blocks += figures->live_blocks;
    }
    return leaks;
}

/* A program that becomes another has no exit, and one that made no call has nothing to lose. */
static char *describe_unscanned(const Profile *profile)
{
    for (uint32_t i = 0; i < profile->process_count; i++) {
        const ProfileProcess *process = &profile->processes[i];
        if (process->scans.has_exit_scan || process->end == LOG_END_EXEC ||
            (!process->calls && !process->live_bytes))
            continue;
        g_autofree char *name = wording_process(process);
        g_autofree char *reason = wording_missing_scan(profile, process);
        return g_strdup_printf("what %s lost is unknown: %s", name, reason);
    }
    return profile->holders ? NULL : g_strdup("no process was scanned at its exit");
}

Leaks leaks_find_lost(const View *view, const Digest *digest)
{
    const Profile *profile = view->profile;
    Leaks leaks = {g_array_new(FALSE, FALSE, sizeof(Leak)), .unscanned = describe_unscanned(profile)};
    for (RowId id = ROW_NONE + 1; id < profile->line_count; id++) {
        const Waste *waste = &view->lines[id].details.waste;
        if (!waste->lost_blocks)
            continue;
        Leak leak = {digest_line_at(digest, profile, view->lines[id].location), waste->lost_blocks};
        leaks.bytes += leak.line.values[FIGURE_LIVE] = waste->lost_bytes;
        leaks.blocks += leak.blocks;
        g_array_append_val(leaks.lines, leak);
    }
    if (!view_is_filtered(view)) {
        leaks.bytes = profile->waste.lost_bytes;
        leaks.blocks = profile->waste.lost_blocks;
    }
    return leaks;
}

void leaks_clear(Leaks *leaks)
{
    g_clear_pointer(&leaks->unscanned, g_free);
    g_clear_pointer(&leaks->lines, g_array_unref);
}
