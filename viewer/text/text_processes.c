/* The text report's list of processes, and of the children that left no log. */
#include "analyzer/base/units.h"
#include "analyzer/diagnose/evidence.h"
#include "analyzer/profile/run_notes.h"
#include "analyzer/profile/wording.h"
#include "viewer/text/text.h"

enum { LISTED_PROCESSES = 6, LISTED_CHILDREN = 5, LINES_AROUND_PROCESSES = 3 };

/* One process, or all that have one name, verdict and fate, and about one size. */
typedef struct {
    const ProfileProcess *largest;
    Cause verdict;
    unsigned rank; /* the lead, then those that were killed, then those with a finding */
    guint count;
    uint64_t calls;
    uint64_t bytes;
} Entry;

static Entry entry_of(const Analysis *analysis, uint32_t index)
{
    const ProfileProcess *process = &analysis->profile->processes[index];
    const Judgement *judgement = analysis->diagnosis->judgements[index];
    unsigned rank = index == analysis->profile->lead       ? 3
                    : process_fate(process) == FATE_KILLED ? 2
                                                           : judgement->findings->len > 0;
    return (Entry){process, judgement->verdict, rank, 1, process->calls, process->bytes};
}

static int compare_kinds(const Entry *a, const Entry *b)
{
    int order = strcmp(a->largest->name, b->largest->name);
    order = order ? order : COMPARE(a->verdict, b->verdict);
    return order ? order : COMPARE(process_fate(a->largest), process_fate(b->largest));
}

static int compare_to_group(const void *first, const void *second)
{
    const Entry *a = first;
    const Entry *b = second;
    return compare_kinds(a, b) ? compare_kinds(a, b)
                               : COMPARE(b->largest->peak_rss_bytes, a->largest->peak_rss_bytes);
}

static int compare_to_show(const void *first, const void *second)
{
    const Entry *a = first;
    const Entry *b = second;
    return a->rank != b->rank ? COMPARE(b->rank, a->rank)
                              : COMPARE(b->largest->peak_rss_bytes, a->largest->peak_rss_bytes);
}

/* The first is the larger. */
static bool are_alike(const Entry *group, const Entry *entry)
{
    uint64_t rss_bytes = group->largest->peak_rss_bytes;
    return compare_kinds(group, entry) == 0 &&
           !bytes_are_large(rss_bytes - entry->largest->peak_rss_bytes, rss_bytes);
}

static GArray *collect_entries(const Analysis *analysis, bool is_grouped)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (uint32_t i = 0; i < analysis->profile->process_count; i++)
        g_array_append_vals(entries, (Entry[]){entry_of(analysis, i)}, 1);
    g_array_sort(entries, compare_to_group);
    Entry *all = &g_array_index(entries, Entry, 0);
    guint last = 0;
    for (guint i = 1; i < entries->len; i++) {
        if (!is_grouped || !are_alike(&all[last], &all[i])) {
            all[++last] = all[i];
            continue;
        }
        all[last].rank = MAX(all[last].rank, all[i].rank);
        all[last].count++;
        all[last].calls += all[i].calls;
        all[last].bytes += all[i].bytes;
    }
    g_array_set_size(entries, last + 1);
    g_array_sort(entries, compare_to_show);
    return entries;
}

static void print_entry(Screen *screen, const Entry *entry, int calls_width, int verdict_width)
{
    const ProfileProcess *process = entry->largest;
    screen_print(screen, STYLE_PLAIN, "%*s %9s %9s %9s  ", calls_width, label_count(entry->calls).text,
                 label_bytes(entry->bytes).text, label_bytes(process->peak_bytes).text,
                 process->peak_rss_bytes ? label_bytes(process->peak_rss_bytes).text : "?");
    screen_print(screen, entry->verdict < CAUSE_HEALTHY ? STYLE_HOT : STYLE_PLAIN, "%-*s  ", verdict_width,
                 cause_name(entry->verdict));
    g_autofree char *end = wording_process_end(process);
    g_autofree char *rest =
        entry->count == 1
            ? g_strdup_printf(" %u, %s%s", process->pid,
                              process->is_fork && process->end == LOG_END_EXIT ? "forked, " : "", end)
            : g_strdup_printf(", %s %s", label_count(entry->count).text,
                              process_fate(process) == FATE_KILLED ? "killed" : "processes");
    screen_print_cut(screen, STYLE_PLACE, process->name,
                     MAX(screen->width - screen->column - screen_text_width(rest), 12));
    screen_print_wrapped(screen, STYLE_PLAIN, rest);
}

static void print_table(Screen *screen, const Analysis *analysis, bool is_whole)
{
    const Profile *profile = analysis->profile;
    g_autoptr(GArray) entries =
        collect_entries(analysis, !is_whole && profile->process_count > LISTED_PROCESSES);
    guint shown = is_whole ? entries->len : MIN(entries->len, LISTED_PROCESSES);
    int calls_width = text_calls_width(profile);
    int verdict_width = (int)strlen("verdict");
    for (guint i = 0; i < shown; i++)
        verdict_width = MAX(verdict_width, (int)strlen(cause_name(g_array_index(entries, Entry, i).verdict)));
    screen_print_line(screen, STYLE_FAINT, "%*s %9s %9s %9s  %-*s  process", calls_width, "calls", "bytes",
                      "peak heap", "peak RSS", verdict_width, "verdict");
    guint listed = 0;
    for (guint i = 0; i < shown; i++) {
        print_entry(screen, &g_array_index(entries, Entry, i), calls_width, verdict_width);
        listed += g_array_index(entries, Entry, i).count;
    }
    g_autofree char *rest =
        listed < profile->process_count
            ? g_strdup_printf(" (%s not listed)", label_count(profile->process_count - listed).text)
            : g_strdup("");
    g_autofree char *footer =
        g_strdup_printf("%s processes summed%s; the peak heap is that of pid %u. Pick with --process.",
                        label_count(profile->process_count).text, rest, profile_peaking(profile)->pid);
    screen_print_wrapped(screen, STYLE_FAINT, footer);
}

int text_processes_height(const Profile *profile)
{
    int table_height = LINES_AROUND_PROCESSES + (int)MIN(profile->process_count, LISTED_PROCESSES);
    g_autofree char *total = run_notes_total(profile);
    return (profile->process_count > 1 ? table_height : 0) + (total != NULL) +
           (profile->unfollowed_count ? 2 : 0);
}

static void print_unfollowed(Screen *screen, const Profile *profile, bool is_whole)
{
    g_autofree char *list = wording_unfollowed(profile, is_whole ? G_MAXUINT : LISTED_CHILDREN);
    g_autofree char *text = g_strconcat("Started but not recorded: ", list, NULL);
    screen_print_wrapped(screen, STYLE_PLAIN, text);
}

void text_processes_print(Screen *screen, const Analysis *analysis, bool is_whole)
{
    const Profile *profile = analysis->profile;
    if (profile->process_count > 1 || profile->unfollowed_count)
        screen_end_line(screen);
    if (profile->process_count > 1)
        print_table(screen, analysis, is_whole);
    if (profile->unfollowed_count)
        print_unfollowed(screen, profile, is_whole);
    g_autofree char *total = run_notes_total(profile);
    if (total)
        screen_print_wrapped(screen, STYLE_PLAIN, total);
}
