/* The answer of a replay, its table and its caveats. */
#include "viewer/text/trials_text.h"

#include "analyzer/base/units.h"

#include <string.h>

enum { NAME_WIDTH = 19, FIGURE_WIDTH = 9, MANY_FAULTS = 50000 };

/* The variables as a shell takes them. */
static char *variables_text(const Trial *trial)
{
    g_auto(GStrv) variables = trial_variables(trial);
    GString *text = g_string_new(NULL);
    for (char **entry = variables; *entry; entry++) {
        bool is_plain = !(*entry)[strspn(*entry, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_=.,:/+-")];
        const char *value = strchr(*entry, '=') + 1;
        g_autofree char *shown = is_plain ? g_strdup(value) : g_shell_quote(value);
        g_string_append_printf(text, "%s%.*s%s", text->len ? " " : "", (int)(value - *entry), *entry, shown);
    }
    return g_string_free(text, FALSE);
}

static char *remedy_text(const Trial *trial)
{
    g_autofree char *variables = variables_text(trial);
    if (!trial->trim_interval_ns)
        return g_steal_pointer(&variables);
    return g_strdup_printf("%s%scall malloc_trim(0) every %g s", variables, *variables ? ", and " : "",
                           (double)trial->trim_interval_ns / 1e9);
}

static void print_title(Screen *screen, const TrialSet *set)
{
    const Subject *subject = set->subject;
    const ScriptTotals *totals = &set->totals;
    screen_print(screen, STYLE_STRONG, "%s", profile_lead(subject->profile)->name);
    screen_print_line(screen, STYLE_PLAIN, "  %s  %s call%s on %u thread%s  late is at %s",
                      label_duration(subject->end_ns - subject->start_ns).text,
                      label_count(totals->calls).text, totals->calls == 1 ? "" : "s", totals->threads,
                      totals->threads == 1 ? "" : "s",
                      label_duration(amount_less(subject->late_ns, subject->start_ns)).text);
}

/* Returns false if no trial lowers the figure. */
static bool print_gain(Screen *screen, const TrialSet *set, TrialFigure figure)
{
    const Subject *subject = set->subject;
    const Trial *control = trial_set_control(set);
    const Trial *best = trial_set_best(set, figure);
    uint64_t now_bytes =
        figure == TRIAL_LATE ? subject->late_rss_bytes : profile_lead(subject->profile)->peak_rss_bytes;
    uint64_t best_bytes = trial_figure(best, figure);
    /* Only what beats both the recording and its own replay is a gain, and not an error of the replay. */
    uint64_t bar_bytes = control ? MIN(now_bytes, trial_figure(control, figure)) : now_bytes;
    if (best_bytes >= bar_bytes || !trial_figures_differ(best_bytes, bar_bytes))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s would cut %s RSS from %s to about %s", best->name,
                    figure == TRIAL_LATE ? "late" : "peak", label_bytes(now_bytes).text,
                    label_bytes(best_bytes).text);
    if (control && best->page_faults > 2 * control->page_faults + MANY_FAULTS)
        g_string_append_printf(text, ", at the cost of %s more page faults",
                               label_count(best->page_faults - control->page_faults).text);
    g_string_append_c(text, '.');
    screen_print_wrapped(screen, STYLE_STRONG, text->str);
    g_autofree char *remedy = remedy_text(best);
    screen_print_line(screen, STYLE_PLAIN, "  Try: %s",
                      *remedy ? remedy : "glibc's allocator, with no settings");
    return true;
}

static void print_figures(Screen *screen, Style style, const char *name, const char *peak, const char *late)
{
    screen_print_cut(screen, style, name, NAME_WIDTH);
    screen_pad(screen, NAME_WIDTH);
    screen_print(screen, style, " %*s %*s  ", FIGURE_WIDTH, peak, FIGURE_WIDTH, late);
}

/* A variable is never broken, so that it can be copied; one that does not fit starts further left. */
static void print_remedy(Screen *screen, const Trial *trial)
{
    g_autofree char *remedy = remedy_text(trial);
    int column = screen->column;
    if (trial->trim_interval_ns || column + screen_text_width(remedy) <= screen->width ||
        strchr(remedy, '\'')) {
        screen_print(screen, STYLE_PLACE, "%s", *remedy ? remedy : "nothing");
        return;
    }
    g_auto(GStrv) words = g_strsplit(remedy, " ", -1);
    for (char **word = words; *word; word++) {
        if (word != words) {
            screen_end_line(screen);
            screen_pad(screen, CLAMP(screen->width - screen_text_width(*word), 2, column));
        }
        screen_print(screen, STYLE_PLACE, "%s", *word);
    }
}

static void print_table(Screen *screen, const TrialSet *set)
{
    const Subject *subject = set->subject;
    const ProfileProcess *lead = profile_lead(subject->profile);
    print_figures(screen, STYLE_FAINT, "allocator", "peak RSS", "late RSS");
    screen_print_line(screen, STYLE_FAINT, "what to set");
    print_figures(screen, STYLE_STRONG, "as recorded", label_bytes(lead->peak_rss_bytes).text,
                  label_bytes(subject->late_rss_bytes).text);
    screen_print_line(screen, STYLE_FAINT, "(measured, under %s)", lead->allocator);
    for (guint i = 0; i < set->trials->len; i++) {
        const Trial *trial = set->trials->pdata[i];
        if (trial->state != TRIAL_DONE)
            continue;
        /* The last column has the settings and the path in full. */
        g_autofree char *word = g_strndup(trial->name, strcspn(trial->name, " "));
        g_autofree char *name = g_path_get_basename(word);
        print_figures(screen, STYLE_PLAIN, name, label_bytes(trial->peak_rss_bytes).text,
                      label_bytes(trial->late_rss_bytes).text);
        print_remedy(screen, trial);
        screen_end_line(screen);
    }
}

void trials_print_text(Screen *screen, const TrialSet *set)
{
    print_title(screen, set);
    screen_end_line(screen);
    bool has_gain = print_gain(screen, set, TRIAL_LATE);
    if (!print_gain(screen, set, TRIAL_PEAK) && !has_gain)
        screen_print_wrapped(screen, STYLE_STRONG,
                             "None of these lowers RSS by much; 'heapprof report' shows what holds it.");
    screen_end_line(screen);
    print_table(screen, set);
    screen_end_line(screen);
    g_autoptr(GPtrArray) caveats = trial_set_caveats(set);
    for (guint i = 0; i < caveats->len; i++)
        screen_print_note(screen, caveats->pdata[i]);
    screen_print_wrapped(screen, STYLE_FAINT,
                         "Estimates: a replay cannot know which blocks were calloc's, lock "
                         "contention or the program's own malloc_trim. Confirm with a real run.");
}
