/* Turns pairs of lines into changes, and orders them. */
#include "analyzer/compare/comparison.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"
#include "analyzer/compare/caveats.h"
#include "analyzer/compare/likeness.h"
#include "analyzer/compare/line_pairs.h"

static void add_values(uint64_t *sums, const DigestLine *line)
{
    for (Figure figure = 0; line && figure <= FIGURE_LIVE; figure++)
        sums[figure] += line->values[figure];
}

static void add_change(GArray *changes, const DigestLine *old_line, const DigestLine *new_line)
{
    Change change = {.old_line = old_line, .new_line = new_line};
    add_values(change.before, old_line);
    add_values(change.after, new_line);
    g_array_append_val(changes, change);
}

static GArray *pair_changes(const Digest *before, const Digest *after)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_autofree guint *partners = line_pairs_find(before, after);
    g_autofree bool *is_taken = g_new0(bool, after->lines->len + 1);
    for (guint i = 0; i < before->lines->len; i++) {
        bool is_paired = partners[i] != LINE_UNPAIRED;
        add_change(changes, digest_line(before, i), is_paired ? digest_line(after, partners[i]) : NULL);
        if (is_paired)
            is_taken[partners[i]] = true;
    }
    for (guint i = 0; i < after->lines->len; i++)
        if (!is_taken[i])
            add_change(changes, NULL, digest_line(after, i));
    return changes;
}

static void absorb(Change *function, Change *line)
{
    function->is_whole_function = true;
    function->old_line = function->old_line ? function->old_line : line->old_line;
    function->new_line = function->new_line ? function->new_line : line->new_line;
    add_values(function->before, line->old_line);
    add_values(function->after, line->new_line);
    *line = (Change){0};
}

/* Where one build knows only a function, the other's single lines in that function join it. */
static void fold_lines_into_functions(GArray *changes, bool is_old_lineless)
{
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < changes->len; i++) {
        Change *change = &g_array_index(changes, Change, i);
        const DigestLine *line = is_old_lineless ? change->old_line : change->new_line;
        if (line && !(change->old_line && change->new_line) && !digest_line_has_place(line))
            g_hash_table_insert(functions, (char *)line->short_function, change);
    }
    for (guint i = 0; i < changes->len; i++) {
        Change *change = &g_array_index(changes, Change, i);
        const DigestLine *line = is_old_lineless ? change->new_line : change->old_line;
        if (!line || (change->old_line && change->new_line) || !digest_line_has_place(line))
            continue;
        Change *function = g_hash_table_lookup(functions, line->short_function);
        if (function)
            absorb(function, change);
    }
}

static void keep_changed(Comparison *comparison, const GArray *all)
{
    static const uint64_t nothing[MAIN_FIGURE_COUNT];
    for (guint i = 0; i < all->len; i++) {
        const Change *change = &g_array_index(all, Change, i);
        if (memcmp(change->before, change->after, sizeof nothing) != 0)
            g_array_append_val(comparison->changes, *change);
        else
            comparison->unchanged_count += memcmp(change->before, nothing, sizeof nothing) != 0;
    }
}

/* The greatest share of a total by which it changed. A few bytes at exit are measured against the peak. */
static double prominence(const Comparison *comparison, const Change *change)
{
    double share = 0;
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++) {
        int scale = figure == FIGURE_LIVE ? FIGURE_PEAK : figure;
        uint64_t whole = MAX(comparison->before->totals[scale], comparison->after->totals[scale]);
        share = MAX(share, (double)amount_distance(change->before[figure], change->after[figure]) /
                               (double)MAX(whole, 1));
    }
    return share;
}

static int compare_by_measure(const void *first, const void *second, void *measure_pointer)
{
    const Change *a = first;
    const Change *b = second;
    Figure figure = *(const Figure *)measure_pointer;
    return COMPARE(amount_distance(b->before[figure], b->after[figure]),
                   amount_distance(a->before[figure], a->after[figure]));
}

static int compare_by_prominence(const void *first, const void *second, void *comparison)
{
    return COMPARE(prominence(comparison, second), prominence(comparison, first));
}

void comparison_note_suppressions(Comparison *comparison)
{
    const Digest *before = comparison->before;
    if (before->has_suppressions != comparison->after->has_suppressions)
        ADD_TEXT(comparison->notes, "only %s has suppressions, which lower what is live at exit",
                 before->has_suppressions ? before->name : comparison->after->name);
}

void comparison_sort(Comparison *comparison, Figure figure)
{
    g_array_sort_with_data(comparison->changes, compare_by_measure, &figure);
}

Comparison *comparison_new(const Digest *before, const Digest *after, GError **error)
{
    if (!caveats_check_scope(before, after->options, after->name, error))
        return NULL;
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){before,
                               after,
                               g_array_new(FALSE, FALSE, sizeof(Change)),
                               0,
                               holder_changes_find(before, after),
                               g_ptr_array_new_with_free_func(g_free)};
    caveats_of_pair(before, after, comparison->notes);
    g_autoptr(GArray) all = pair_changes(before, after);
    fold_lines_into_functions(all, true);
    fold_lines_into_functions(all, false);
    keep_changed(comparison, all);
    g_array_sort_with_data(comparison->changes, compare_by_prominence, comparison);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    g_array_unref(comparison->changes);
    g_array_unref(comparison->holders);
    g_ptr_array_unref(comparison->notes);
    g_free(comparison);
}

const char *change_status(const Change *change)
{
    if (!change->old_line || !change->new_line)
        return change->new_line ? "new" : "gone";
    const char *old_text = change->old_line->source;
    const char *new_text = change->new_line->source;
    return old_text && new_text && likeness_of_text(old_text, new_text) < LIKENESS_FULL &&
                   !g_str_equal(old_text, new_text)
               ? "edited"
               : "kept";
}
