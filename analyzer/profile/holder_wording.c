/* Spells roots and paths. */
#include "analyzer/profile/holder_wording.h"

#include "analyzer/profile/wording.h"

char *holder_root_wording(RootKind root, const char *name)
{
    static const char *const named[ROOT_KIND_COUNT] = {"static ", "thread-local ", "a mapping of ",
                                                       "a local of "};
    static const char *const nameless[ROOT_KIND_COUNT] = {
        "static data", "thread-local storage", "memory of unknown use", "a stack", "lost", "lost in a cycle"};
    return name && named[root] ? g_strconcat(named[root], name, NULL) : g_strdup(nameless[root]);
}

char *holder_wording(const Holder *holder, bool has_unicode)
{
    g_autofree char *root = holder_root_wording(holder->root, holder->name);
    GString *text = g_string_new(root);
    for (uint32_t i = 0; i < holder->step_count + (holder->root == ROOT_CYCLE); i++) {
        const HolderStep *step = &holder->path[i % holder->step_count];
        g_autofree char *place = wording_place(step->location, 0);
        if (step->name)
            g_string_append_printf(text, i ? " .%s" : ".%s", step->name);
        g_string_append(text, !i && root_is_lost(holder->root) ? ": " : has_unicode ? " → " : " -> ");
        g_string_append(text, place);
    }
    return g_string_free(text, FALSE);
}

char *wording_missing_scan(const Profile *profile, const ProfileProcess *process)
{
    static const char *const failures[] = {
        [SCAN_REFUSED] = "the kernel refused the scan; run heapprof as root, or allow it ptrace",
        [SCAN_NO_MEMORY] = "the heap was too large to scan; record where 200 bytes for each block are free",
        [SCAN_TOO_SLOW] = "the scan at exit took too long; record on a machine with a core to spare",
    };
    if (profile->sample_interval_bytes)
        return g_strdup("a sampled run has too few of the blocks; record without --sample");
    if (process->scans.failure)
        return g_strdup(failures[process->scans.failure]);
    if (process->is_cut_by_range)
        return g_strdup("the range leaves out the scan; widen it");
    if (process->is_running)
        return g_strdup_printf("it has had no scan%s; 'heapprof record --pid %u' scans it",
                               process->scans.holders ? " at exit" : "", process->pid);
    if (process->end != LOG_END_EXIT && (profile->is_watched || profile->run.has_companion))
        return g_strdup("it did not reach its exit");
    if (process->scans.holders)
        return g_strdup(
            "its exit came after the command had ended, or while that was too busy; record it again");
    if (profile->run.has_companion)
        return g_strdup(
            "there was no scan; heapprof was given --no-scan, or could not reach the process's memory");
    return g_strdup("there was no scan; 'heapprof run' and 'record' make one, unless given --no-scan");
}
