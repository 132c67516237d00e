/* A comparison and a check, for a terminal. */
#include "viewer/text/change_output.h"

#include "viewer/text/change_wording.h"

enum { TITLE_WIDTH = 12, TOTAL_WIDTH = 15, SOURCE_INDENT = 4, CULPRIT_INDENT = 6 };

static Style change_style(uint64_t before, uint64_t after)
{
    return after > before ? STYLE_HOT : after < before ? STYLE_STRONG : STYLE_FAINT;
}

static void print_run(Screen *screen, const char *title, const Digest *run)
{
    screen_print(screen, STYLE_FAINT, "%s  ", title);
    screen_print(screen, STYLE_STRONG, "%s", run->name);
    screen_print_aside(screen, STYLE_PLAIN, run->command);
    screen_end_line(screen);
}

static void print_difference(Screen *screen, Figure figure, uint64_t before, uint64_t after)
{
    Label percent = label_percent_change(before, after);
    screen_print(screen, change_style(before, after), " %*s%s%s", TOTAL_WIDTH,
                 label_change(figure, before, after).text, *percent.text ? "  " : "", percent.text);
}

static void print_pair(Screen *screen, Style style, const char *title, const char *before, const char *after)
{
    screen_print(screen, style, "%-*s %*s %*s", TITLE_WIDTH, title, TOTAL_WIDTH, before, TOTAL_WIDTH, after);
}

static void print_holders(Screen *screen, const Comparison *comparison, size_t top)
{
    for (size_t i = 0; i < listed_count(comparison->holders, top); i++) {
        const HolderChange *change = &g_array_index(comparison->holders, HolderChange, i);
        print_pair(screen, STYLE_PLAIN, i ? "" : "holders", label_bytes(change->before_bytes).text,
                   label_bytes(change->after_bytes).text);
        screen_print(screen, STYLE_PLAIN, "  ");
        screen_print_hanging(screen, STYLE_PLACE, change->name, screen->column);
    }
}

static void print_totals(Screen *screen, const Comparison *comparison)
{
    const Digest *before = comparison->before;
    const Digest *after = comparison->after;
    screen_print_line(screen, STYLE_FAINT, "%*s %*s %*s %*s", TITLE_WIDTH, "", TOTAL_WIDTH, "old",
                      TOTAL_WIDTH, "new", TOTAL_WIDTH, "change");
    for (Figure figure = 0; figure < FIGURE_NONE; figure++) {
        if (!comparison_shows_total(comparison, figure))
            continue;
        print_pair(screen, STYLE_PLAIN, comparison_words(comparison, figure)->total,
                   label_total(before, figure).text, label_total(after, figure).text);
        if (comparison_has_total(comparison, figure))
            print_difference(screen, figure, before->totals[figure], after->totals[figure]);
        screen_end_line(screen);
    }
    if (!before->verdict && !after->verdict)
        return;
    print_pair(screen, g_strcmp0(before->verdict, after->verdict) ? STYLE_STRONG : STYLE_PLAIN, "verdict",
               before->verdict ?: "-", after->verdict ?: "-");
    screen_end_line(screen);
}

static void print_source(Screen *screen, const char *mark, const char *source)
{
    screen_pad(screen, SOURCE_INDENT);
    screen_print(screen, STYLE_FAINT, "%s ", mark);
    screen_print_fitted(screen, STYLE_PLAIN, source);
    screen_end_line(screen);
}

static void print_change(Screen *screen, Places *places, const Change *change, const int *widths)
{
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_LIVE; figure++)
        screen_print(screen, change_style(change->before[figure], change->after[figure]), "%*s  ",
                     widths[figure],
                     label_change(figure, change->before[figure], change->after[figure]).text);
    g_autofree char *place = wording_change_place(places, change);
    screen_print(screen, STYLE_PLACE, "%s", place);
    const char *status = change_status(change);
    if (!g_str_equal(status, "kept"))
        screen_print(screen, STYLE_WARNING, "  %s", status);
    screen_end_line(screen);
    const char *source = change->is_whole_function ? NULL : change_line(change)->source;
    if (g_str_equal(status, "edited"))
        print_source(screen, "-", change->old_line->source);
    if (source)
        print_source(screen, g_str_equal(status, "kept") ? " " : change->new_line ? "+" : "-", source);
}

static void print_changes(Screen *screen, const Comparison *comparison, size_t count)
{
    int widths[MAIN_FIGURE_COUNT];
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_LIVE; figure++) {
        const char *heading = comparison_words(comparison, figure)->column;
        widths[figure] = (int)strlen(heading);
        for (size_t i = 0; i < count; i++) {
            const Change *change = &g_array_index(comparison->changes, Change, i);
            int width = (int)strlen(label_change(figure, change->before[figure], change->after[figure]).text);
            widths[figure] = MAX(widths[figure], width);
        }
        screen_print(screen, STYLE_FAINT, "%*s  ", widths[figure], heading);
    }
    screen_print_line(screen, STYLE_FAINT, "line");
    g_autoptr(Places) places = places_new(comparison->before, comparison->after);
    for (size_t i = 0; i < count; i++)
        print_change(screen, places, &g_array_index(comparison->changes, Change, i), widths);
    screen_end_line(screen);
}

static void print_notes(Screen *screen, const GPtrArray *notes)
{
    for (guint i = 0; i < notes->len; i++)
        screen_print_note(screen, notes->pdata[i]);
}

void comparison_print_text(Screen *screen, const Comparison *comparison, size_t top)
{
    print_run(screen, "old", comparison->before);
    print_run(screen, "new", comparison->after);
    screen_end_line(screen);
    print_totals(screen, comparison);
    print_holders(screen, comparison, top);
    screen_end_line(screen);
    size_t count = listed_count(comparison->changes, top);
    if (count)
        print_changes(screen, comparison, count);
    g_autofree char *counts = wording_change_counts(comparison, count);
    screen_print_wrapped(screen, STYLE_PLAIN, counts);
    print_notes(screen, comparison->notes);
}

static void print_culprits(Screen *screen, Places *places, const Outcome *outcome, size_t count)
{
    g_autoptr(GPtrArray) amounts = g_ptr_array_new_with_free_func(g_free);
    int width = 0;
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(amounts,
                        wording_culprit_amount(outcome, &g_array_index(outcome->culprits, Culprit, i)));
        width = MAX(width, (int)strlen(amounts->pdata[i]));
    }
    for (size_t i = 0; i < count; i++) {
        const Culprit *culprit = &g_array_index(outcome->culprits, Culprit, i);
        g_autofree char *place = places_name(places, culprit->line);
        screen_print(screen, STYLE_STRONG, "%*s  ", CULPRIT_INDENT + width, (const char *)amounts->pdata[i]);
        screen_print(screen, STYLE_PLACE, "%s", place);
        if (culprit->is_new)
            screen_print(screen, STYLE_WARNING, " new");
        screen_print_aside(screen, STYLE_PLAIN, culprit->line->source);
        screen_end_line(screen);
    }
    if (count < outcome->culprits->len)
        screen_print_line(screen, STYLE_FAINT, "%*sand %s more: --top 0 shows all", CULPRIT_INDENT, "",
                          label_count(outcome->culprits->len - count).text);
}

void gate_print_text(Screen *screen, const Gate *gate, size_t top)
{
    g_autoptr(Places) places = places_new(NULL, gate->run);
    for (guint i = 0; i < gate->outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(gate->outcomes, Outcome, i);
        g_autofree char *sentence = wording_outcome(gate, outcome);
        screen_print(screen, outcome->has_passed ? STYLE_FAINT : STYLE_HOT,
                     outcome->has_passed ? "ok    " : "FAIL  ");
        screen_print_line(screen, STYLE_PLAIN, "%s", sentence);
        print_culprits(screen, places, outcome, listed_count(outcome->culprits, top));
    }
    print_notes(screen, gate->notes);
    g_autofree char *result = wording_gate_result(gate);
    screen_print_wrapped(screen, gate->failure_count ? STYLE_HOT : STYLE_STRONG, result);
}
