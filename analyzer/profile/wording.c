/* Puts rows and processes into words. */
#include "analyzer/profile/wording.h"

#include "analyzer/base/units.h"
#include "analyzer/profile/time_of_day.h"

static const char *path_tail(const char *path, int depth)
{
    const char *tail = path + strlen(path);
    while (tail > path && (tail[-1] != '/' || depth-- > 0))
        tail--;
    return tail;
}

char *wording_place(const Location *location, int depth)
{
    if (!location)
        return g_strdup("(unknown stack)");
    if (!location_has_line(location))
        return g_strdup(location->short_function);
    return g_strdup_printf("%s:%u", path_tail(location->file, depth), location->line);
}

static char *name_module(const Location *location, int depth)
{
    return g_strdup(*location->module_path ? path_tail(location->module_path, depth) : "(generated code)");
}

char *wording_crate(const Location *location, int depth)
{
    return location->crate ? g_strdup(location->crate) : name_module(location, depth);
}

char *wording_row_name(const Profile *profile, const Row *row, int depth)
{
    if (row->kind == GROUP_THREAD) {
        const ProfileThread *thread = &profile->threads[row->id - 1];
        return g_strdup_printf("%s (%u)", *thread->name ? thread->name : "thread", thread->tid);
    }
    if (group_kind_is_label(row->kind))
        return row->label ? g_strdup(row->label) : g_strdup_printf("(no %s)", group_kind_name(row->kind));
    if (row->location && row->kind == GROUP_FUNCTION)
        return g_strdup(row->location->short_function);
    if (row->location && row->kind == GROUP_CRATE)
        return wording_crate(row->location, depth);
    if (row->location && row->kind == GROUP_MODULE)
        return name_module(row->location, depth);
    return wording_place(row->location, depth);
}

char *wording_growth(const Details *details)
{
    const Growth *growth = details_growth(details);
    if (!growth)
        return NULL;
    bool is_one = growth->chains == 1;
    uint64_t steps = (growth->steps + growth->chains / 2) / growth->chains;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s buffer%s ", label_count(growth->chains).text, is_one ? "" : "s");
    const char *verb = growth->doubling_steps * 2 > growth->steps ? "doubled" : "grew";
    if (steps == 1)
        g_string_append_printf(text, "%s once", verb);
    else if (growth->small_steps * 2 > growth->steps)
        g_string_append_printf(text, "grew in %s small steps", label_count(steps).text);
    else
        g_string_append_printf(text, "%s %s times", verb, label_count(steps).text);
    g_string_append_printf(text, ", %s to %s", is_one ? label_bytes(growth->first_bytes).text : "up",
                           label_bytes(growth->largest_bytes).text);
    return g_string_free(text, FALSE);
}

char *wording_alignment(const Row *row)
{
    const Details *details = &row->details;
    bool is_all = details->aligned_calls == row->self.calls;
    return g_strdup_printf("%s%saligned to %s",
                           is_all ? "" : label_share(details->aligned_calls, row->self.calls).text,
                           is_all ? "" : " ", label_bytes(details->alignment_bytes).text);
}

void wording_suppressions(const Profile *profile, GPtrArray *sentences)
{
    Suppression sum = {0};
    for (guint i = 0; i < profile->suppression_count; i++) {
        const Suppression *suppression = &profile->suppressions[i];
        sum.blocks += suppression->blocks;
        sum.bytes += suppression->bytes;
        if (!suppression->blocks)
            g_ptr_array_add(sentences,
                            g_strdup_printf("unused suppression at %s:%u: leak:%s", suppression->file,
                                            suppression->line, suppression->pattern));
    }
    if (sum.blocks)
        g_ptr_array_add(sentences, g_strdup_printf("suppressions hide %s in %s live block%s",
                                                   label_bytes(sum.bytes).text, label_count(sum.blocks).text,
                                                   sum.blocks == 1 ? "" : "s"));
}

void wording_scope(const View *view, GString *text)
{
    const Profile *profile = view->profile;
    g_autofree char *span = time_of_day_span(profile);
    if (span && profile->has_range)
        g_string_append_printf(text, "From %s, which is %.0f s to %.0f s. ", span,
                               (double)profile->start_ns / 1e9, (double)profile->end_ns / 1e9);
    else if (span)
        g_string_append_printf(text, "From %s. ", span);
    else if (profile->has_range)
        g_string_append_printf(text, "From %.3f s to %.3f s. ", (double)profile->start_ns / 1e9,
                               (double)profile->end_ns / 1e9);
    if (view_is_filtered(view))
        g_string_append_printf(text, "The filter keeps %s allocations of %s. ",
                               label_count(view->totals.calls).text, label_bytes(view->totals.bytes).text);
    if (profile->sample_interval_bytes)
        g_string_append_printf(text, "Sampled about every %s: heap figures are estimates. ",
                               label_bytes(profile->sample_interval_bytes).text);
}

static unsigned error_percent(double variance, uint64_t estimate)
{
    double error = (double)estimate_error(variance);
    /* Only an exact figure reads 0%. */
    return estimate && error > 0 ? (unsigned)CLAMP(error * 100 / (double)estimate + 0.5, 1, 999) : 0;
}

char *wording_error(const Figures *figures, const Details *details, bool has_unicode)
{
    const char *sign = has_unicode ? "±" : "+/-";
    unsigned of_calls = error_percent(details->calls_variance, figures->calls);
    unsigned of_bytes = error_percent(details->bytes_variance, figures->bytes);
    return of_calls == of_bytes
               ? g_strdup_printf("%s%u%%", sign, of_calls)
               : g_strdup_printf("calls %s%u%%, bytes %s%u%%", sign, of_calls, sign, of_bytes);
}

char *wording_process_end(const ProfileProcess *process)
{
    switch (process->end) {
    case LOG_END_EXIT:
        return g_strdup_printf("exit %d", process->end_code);
    case LOG_END_EXEC:
        return g_strdup("exec");
    case LOG_END_SIGNAL: {
        const char *name = sigabbrev_np(process->end_code);
        return name ? g_strdup_printf("killed by SIG%s", name)
                    : g_strdup_printf("killed by signal %d", process->end_code);
    }
    case LOG_END_DETACH:
        return g_strdup("detached");
    case LOG_END_NONE:
        break;
    }
    return g_strdup(process->is_running   ? "still running"
                    : process->is_log_cut ? "its end is not in the log"
                                          : "killed or crashed");
}

char *wording_process(const ProfileProcess *process)
{
    return g_strdup_printf("%s (pid %u)", process->name, process->pid);
}

char *wording_killed(const Profile *profile)
{
    const ProfileProcess *largest = NULL;
    uint32_t count = 0;
    for (const ProfileProcess *process = profile->processes;
         process < profile->processes + profile->process_count; process++) {
        if (process_fate(process) != FATE_KILLED)
            continue;
        count++;
        largest = !largest || process->peak_rss_bytes > largest->peak_rss_bytes ? process : largest;
    }
    if (!largest)
        return NULL;
    g_autofree char *name = wording_process(largest);
    g_autofree char *end = wording_process_end(largest);
    return count == 1 ? g_strdup_printf("%s was %s", name, end)
                      : g_strdup_printf("%s was %s, and %s more did not exit either", name, end,
                                        label_count(count - 1).text);
}

static int compare_unfollowed(const void *first, const void *second)
{
    const UnfollowedChild *a = first;
    const UnfollowedChild *b = second;
    return a->peak_rss_bytes != b->peak_rss_bytes ? COMPARE(b->peak_rss_bytes, a->peak_rss_bytes)
                                                  : COMPARE(a, b);
}

char *wording_unfollowed(const Profile *profile, guint most)
{
    g_autoptr(GHashTable) largest = g_hash_table_new(g_str_hash, g_str_equal);
    for (const UnfollowedChild *child = profile->unfollowed;
         child < profile->unfollowed + profile->unfollowed_count; child++) {
        const UnfollowedChild *known = g_hash_table_lookup(largest, child->path);
        if (!known || child->peak_rss_bytes > known->peak_rss_bytes)
            g_hash_table_insert(largest, (void *)child->path, (void *)child);
    }
    g_autoptr(GList) children = g_list_sort(g_hash_table_get_values(largest), compare_unfollowed);
    GString *text = g_string_new(NULL);
    guint listed = 0;
    for (const GList *link = children; link && listed < most; link = link->next) {
        const UnfollowedChild *child = link->data;
        g_string_append_printf(text, "%s%s (%s", listed++ ? ", " : "", child->path,
                               child->has_preload ? "static or setuid" : "LD_PRELOAD lacks heapprof");
        if (child->peak_rss_bytes)
            g_string_append_printf(text, "; peak RSS %s%s", child->is_peak_rss_lower_bound ? "at least " : "",
                                   label_bytes(child->peak_rss_bytes).text);
        g_string_append(text, child->end == LOG_END_SIGNAL ? "; killed)" : ")");
    }
    if (listed < g_hash_table_size(largest))
        g_string_append_printf(text, " and %u more", g_hash_table_size(largest) - listed);
    return g_string_free(text, FALSE);
}
