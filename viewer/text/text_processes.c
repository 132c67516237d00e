/* The text report's list of processes, and of the children that left no log. */
#include "analyzer/base/units.h"
#include "analyzer/profile/wording.h"
#include "viewer/text/text.h"

enum { LISTED_PROCESSES = 6, LISTED_CHILDREN = 5 };

/* One process, or all that have one name. */
typedef struct {
    const ProfileProcess *largest;
    guint count;
    uint64_t calls;
    uint64_t bytes;
} Entry;

static int compare_entries(const void *first, const void *second)
{
    return COMPARE(((const Entry *)second)->largest->peak_rss_bytes,
                   ((const Entry *)first)->largest->peak_rss_bytes);
}

static GArray *collect_entries(const Profile *profile, bool by_name)
{
    GArray *entries = g_array_new(FALSE, TRUE, sizeof(Entry));
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < profile->process_count; i++) {
        const ProfileProcess *process = &profile->processes[i];
        guint number = by_name ? GPOINTER_TO_UINT(g_hash_table_lookup(numbers, process->name)) : 0;
        if (!number) {
            number = g_array_set_size(entries, entries->len + 1)->len;
            g_hash_table_insert(numbers, (void *)process->name, GUINT_TO_POINTER(number));
        }
        Entry *entry = &g_array_index(entries, Entry, number - 1);
        if (!entry->count++ || process->peak_rss_bytes > entry->largest->peak_rss_bytes)
            entry->largest = process;
        entry->calls += process->calls;
        entry->bytes += process->bytes;
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

static void print_entry(Screen *screen, const Entry *entry, int calls_width)
{
    const ProfileProcess *process = entry->largest;
    screen_print(screen, STYLE_PLAIN, "%*s %9s %9s %9s  ", calls_width, label_count(entry->calls).text,
                 label_bytes(entry->bytes).text, label_bytes(process->peak_bytes).text,
                 label_bytes(process->peak_rss_bytes).text);
    screen_print(screen, STYLE_PLACE, "%s", process->name);
    g_autofree char *end = wording_process_end(process);
    if (entry->count > 1)
        screen_print(screen, STYLE_PLAIN, ", %s processes", label_count(entry->count).text);
    else
        screen_print(screen, STYLE_PLAIN, " %u, %s%s", process->pid, process->is_fork ? "forked, " : "", end);
    screen_end_line(screen);
}

static void print_table(Screen *screen, const Profile *profile, bool is_whole)
{
    g_autoptr(GArray) entries =
        collect_entries(profile, !is_whole && profile->process_count > LISTED_PROCESSES);
    guint shown = is_whole ? entries->len : MIN(entries->len, LISTED_PROCESSES);
    int calls_width = MAX((int)strlen(label_count(profile->totals.calls).text), (int)strlen("calls"));
    screen_print_line(screen, STYLE_FAINT, "%*s %9s %9s %9s  process", calls_width, "calls", "bytes",
                      "peak heap", "peak RSS");
    guint listed = 0;
    for (guint i = 0; i < shown; i++) {
        print_entry(screen, &g_array_index(entries, Entry, i), calls_width);
        listed += g_array_index(entries, Entry, i).count;
    }
    g_autofree char *rest =
        listed < profile->process_count
            ? g_strdup_printf(" (%s not listed)", label_count(profile->process_count - listed).text)
            : g_strdup("");
    g_autofree char *footer =
        g_strdup_printf("%s processes summed%s; peaks are those of pid %u. Pick with --process.",
                        label_count(profile->process_count).text, rest, profile_lead(profile)->pid);
    screen_print_wrapped(screen, STYLE_FAINT, footer);
}

static void print_unfollowed(Screen *screen, const Profile *profile, bool is_whole)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) text = g_string_new("Started but not recorded:");
    guint listed = 0;
    for (guint i = 0; i < profile->unfollowed_count; i++) {
        const UnfollowedChild *child = &profile->unfollowed[i];
        if (!g_hash_table_add(seen, (void *)child->path) || (!is_whole && listed == LISTED_CHILDREN))
            continue;
        g_string_append_printf(text, "%s %s (%s)", listed++ ? "," : "", child->path,
                               child->has_preload ? "static, setuid or left out" : "no LD_PRELOAD");
    }
    if (listed < g_hash_table_size(seen))
        g_string_append_printf(text, " and %u more", g_hash_table_size(seen) - listed);
    screen_print_wrapped(screen, STYLE_PLAIN, text->str);
}

void text_processes_print(Screen *screen, const Profile *profile, bool is_whole)
{
    if (profile->process_count > 1 || profile->unfollowed_count)
        screen_end_line(screen);
    if (profile->process_count > 1)
        print_table(screen, profile, is_whole);
    if (profile->unfollowed_count)
        print_unfollowed(screen, profile, is_whole);
}
