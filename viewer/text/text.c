/* The text report's order of parts, its summary and its warnings. */
#include "viewer/text/text.h"

#include "analyzer/base/units.h"
#include "analyzer/profile/failed_calls.h"
#include "analyzer/profile/wording.h"

enum { LISTED_WARNINGS = 4, MIN_COMMAND_WIDTH = 16 };

static void print_title(Screen *screen, const Profile *profile)
{
    const ProfileProcess *lead = profile_lead(profile);
    g_autofree char *facts = g_strdup_printf(
        "  %s  %s%s allocation%s  %s  %s", label_duration(profile->end_ns - profile->start_ns).text,
        profile->sample_interval_bytes ? "about " : "", label_count(profile->totals.calls).text,
        profile->totals.calls == 1 ? "" : "s", label_bytes(profile->totals.bytes).text, lead->allocator);
    int room = MAX(screen->width - screen_text_width(facts), MIN_COMMAND_WIDTH);
    /* Where the whole command does not fit, the program's directory is the first thing to go. */
    const char *command = lead->command;
    const char *slash = g_strrstr_len(command, (gssize)strcspn(command, " "), "/");
    if (slash && screen_text_width(command) > room)
        command = slash + 1;
    screen_print_cut(screen, STYLE_STRONG, command, room);
    screen_print_line(screen, STYLE_PLAIN, "%s", facts);
}

static void print_peaks(Screen *screen, const Profile *profile)
{
    const ProfileProcess *largest = profile_largest(profile);
    screen_print(screen, STYLE_PLAIN, "peak heap ");
    screen_print(screen, STYLE_STRONG, "%s", label_bytes(profile->totals.peak_bytes).text);
    screen_print(screen, STYLE_PLAIN, "  %s ", profile_figure_words(profile, FIGURE_LIVE)->total);
    screen_print(screen, STYLE_STRONG, "%s", label_bytes(profile->totals.live_bytes).text);
    if (profile->waste.lost_blocks) {
        screen_print(screen, STYLE_PLAIN, "  lost ");
        screen_print(screen, STYLE_HOT, "%s", label_bytes(profile->waste.lost_bytes).text);
    }
    if (largest->peak_rss_bytes) {
        screen_print(screen, STYLE_PLAIN, "  peak RSS %s",
                     largest->is_peak_rss_lower_bound ? "at least " : "");
        screen_print(screen, STYLE_STRONG, "%s", label_bytes(largest->peak_rss_bytes).text);
    }
    screen_end_line(screen);
}

static void print_scope(Screen *screen, const View *view)
{
    const Profile *profile = view->profile;
    const ProfileProcess *lead = profile_lead(profile);
    g_autoptr(GString) text = g_string_new(NULL);
    wording_scope(view, text);
    if (profile->process_count == 1 && lead->end != LOG_END_EXIT) {
        g_autofree char *end = wording_process_end(lead);
        g_string_append_printf(text, "Process %u: %s.", lead->pid, end);
    }
    if (profile->totals.live_bytes > profile->totals.peak_bytes && profile->process_count > 1)
        g_string_append(text, "The peaks are one process's; what is live is the sum of all. ");
    g_autofree char *killed = profile->process_count > 1 ? wording_killed(profile) : NULL;
    if (killed)
        g_string_append_printf(text, "%s.", killed);
    if (!profile->is_complete)
        screen_print(screen, STYLE_HOT, "INCOMPLETE: see below.%s", text->len ? " " : "");
    if (text->len || !profile->is_complete)
        screen_print_wrapped(screen, STYLE_PLAIN, g_strchomp(text->str));
}

void text_summary_print(Screen *screen, const View *view)
{
    print_title(screen, view->profile);
    print_peaks(screen, view->profile);
    print_scope(screen, view);
    g_autofree char *failed = failed_calls_sentence(view->profile);
    if (failed)
        screen_print_wrapped(screen, STYLE_WARNING, failed);
}

void text_warnings_print(Screen *screen, const View *view, bool is_whole)
{
    const Profile *profile = view->profile;
    g_autoptr(GPtrArray) on_suppressions = g_ptr_array_new_with_free_func(g_free);
    wording_suppressions(profile, on_suppressions);
    for (guint i = 0; i < on_suppressions->len; i++)
        screen_print_wrapped(screen, STYLE_PLAIN, on_suppressions->pdata[i]);
    guint count = view->warning_count;
    guint shown = is_whole || count <= LISTED_WARNINGS ? count : LISTED_WARNINGS - 1;
    for (guint i = 0; i < shown; i++)
        screen_print_note(screen, view->warnings[i]);
    if (shown < count)
        screen_print_line(screen, STYLE_FAINT, "%u more notes: report --top 0 shows all", count - shown);
}

void text_report_print(Screen *screen, const Analysis *analysis, Ranking ranking)
{
    const Profile *profile = analysis->profile;
    const View *view = analysis->view;
    text_summary_print(screen, view);
    screen_end_line(screen);
    /* A filter asks about some lines, and the diagnosis is about the whole process. */
    if (!view_is_filtered(view)) {
        text_diagnosis_print(screen, analysis, ranking.top == TOP_TO_FIT);
        screen_end_line(screen);
    }
    bool needs_scan =
        ranking.is_of_holders || (ranking.sort >= FIGURE_LOST && ranking.sort <= FIGURE_DUPLICATE);
    if (needs_scan && !profile->holders)
        text_missing_scan_print(screen, profile);
    if (ranking.is_of_holders && profile->holders)
        text_holders_print(screen, profile, ranking.top);
    else
        text_table_print(screen, analysis, ranking);
    text_processes_print(screen, analysis, !ranking.top);
    if (view->warning_count || profile->suppression_count)
        screen_end_line(screen);
    text_warnings_print(screen, view, !ranking.top);
}
