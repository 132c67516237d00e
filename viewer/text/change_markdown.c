/* A comparison and a check, in GitHub's Markdown. All text from a program or a file goes in code spans. */
#include "viewer/text/change_output.h"

#include "viewer/text/change_wording.h"

/* Keeps a comment under the 65,536 characters that GitHub takes. */
enum { MAX_CELL_CHARACTERS = 160, MAX_NOTES = 20 };

static size_t longest_backtick_run(const char *text)
{
    size_t longest = 0;
    for (size_t run = 0; *text; text++) {
        run = *text == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return longest;
}

/* In a table, a bar ends the cell even inside a span. */
static void print_code(FILE *stream, const char *bytes, bool is_in_table)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    const char *text = valid;
    g_autofree char *fence = g_strnfill(longest_backtick_run(text) + 1, '`');
    const char *padding = fence[1] || !*text ? " " : "";
    fprintf(stream, "%s%s", fence, padding);
    for (size_t count = 0; *text; text = g_utf8_next_char(text), count++) {
        if (is_in_table && count == MAX_CELL_CHARACTERS) {
            fputs("...", stream);
            break;
        }
        if (*text == '|' && is_in_table)
            fputs("\\|", stream);
        else if (g_unichar_isprint(g_utf8_get_char(text)))
            fwrite(text, 1, (size_t)(g_utf8_next_char(text) - text), stream);
        else
            fputc(*text == '\t' ? ' ' : '?', stream);
    }
    fprintf(stream, "%s%s", padding, fence);
}

static void print_notes(FILE *stream, const GPtrArray *notes)
{
    for (guint i = 0; i < MIN(notes->len, MAX_NOTES); i++) {
        fputs(i ? "- Note: " : "\n- Note: ", stream);
        print_code(stream, notes->pdata[i], false);
        fputc('\n', stream);
    }
    if (notes->len > MAX_NOTES)
        fprintf(stream, "- %u more notes are in the text output.\n", notes->len - MAX_NOTES);
}

/* The last two cells of a row of the totals. */
static void print_difference(FILE *stream, Figure figure, uint64_t before, uint64_t after)
{
    fprintf(stream, "| %s | %s |\n", label_change(figure, before, after).text,
            label_percent_change(before, after).text);
}

static void print_totals(FILE *stream, const Comparison *comparison, size_t top)
{
    const Digest *runs[] = {comparison->before, comparison->after};
    fputs("| | old | new | change | |\n|---|--:|--:|--:|--:|\n", stream);
    for (Figure figure = 0; figure < FIGURE_NONE; figure++) {
        if (!comparison_shows_total(comparison, figure))
            continue;
        fprintf(stream, "| %s | %s | %s ", comparison_words(comparison, figure)->total,
                label_total(runs[0], figure).text, label_total(runs[1], figure).text);
        uint64_t before = runs[0]->totals[figure];
        print_difference(stream, figure, before,
                         comparison_has_total(comparison, figure) ? runs[1]->totals[figure] : before);
    }
    for (size_t i = 0; i < listed_count(comparison->holders, top); i++) {
        const HolderChange *change = &g_array_index(comparison->holders, HolderChange, i);
        fputs("| ", stream);
        print_code(stream, change->name, true);
        fprintf(stream, " | %s | %s ", label_bytes(change->before_bytes).text,
                label_bytes(change->after_bytes).text);
        print_difference(stream, FIGURE_RETAINED, change->before_bytes, change->after_bytes);
    }
    if (!runs[0]->verdict && !runs[1]->verdict)
        return;
    fputs("| verdict", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        fputs(" | ", stream);
        print_code(stream, runs[i]->verdict ? runs[i]->verdict : "-", true);
    }
    fputs(" | | |\n", stream);
}

/* The last two cells of a row. `status` and `source` may be NULL. */
static void print_line_cells(FILE *stream, const char *place, const char *status, const char *source)
{
    fputs("| ", stream);
    print_code(stream, place, true);
    if (status)
        fprintf(stream, " %s", status);
    fputs(" | ", stream);
    if (source)
        print_code(stream, source, true);
    fputs(" |\n", stream);
}

void comparison_print_markdown(FILE *stream, const Comparison *comparison, size_t top)
{
    fputs("### Heap: ", stream);
    print_code(stream, comparison->before->name, false);
    fputs(" to ", stream);
    print_code(stream, comparison->after->name, false);
    fputs("\n\n", stream);
    print_totals(stream, comparison, top);
    size_t count = listed_count(comparison->changes, top);
    if (count)
        fprintf(stream, "\n| calls | bytes | at peak | %s | line | source |\n|--:|--:|--:|--:|---|---|\n",
                comparison_words(comparison, FIGURE_LIVE)->column);
    g_autoptr(Places) places = places_new(comparison->before, comparison->after);
    for (size_t i = 0; i < count; i++) {
        const Change *change = &g_array_index(comparison->changes, Change, i);
        for (Figure figure = FIGURE_CALLS; figure <= FIGURE_LIVE; figure++)
            fprintf(stream, "| %s ",
                    label_change(figure, change->before[figure], change->after[figure]).text);
        g_autofree char *place = wording_change_place(places, change);
        const char *status = change_status(change);
        print_line_cells(stream, place, g_str_equal(status, "kept") ? NULL : status,
                         change->is_whole_function ? NULL : change_line(change)->source);
    }
    g_autofree char *counts = wording_change_counts(comparison, count);
    fprintf(stream, "\n%s\n", counts);
    print_notes(stream, comparison->notes);
}

static void print_culprits(FILE *stream, Places *places, const Outcome *outcome, size_t count)
{
    fputs("\n| amount | line | source |\n|--:|---|---|\n", stream);
    for (size_t i = 0; i < count; i++) {
        const Culprit *culprit = &g_array_index(outcome->culprits, Culprit, i);
        g_autofree char *amount = wording_culprit_amount(outcome, culprit);
        g_autofree char *place = places_name(places, culprit->line);
        fprintf(stream, "| %s ", amount);
        print_line_cells(stream, place, culprit->is_new ? "new" : NULL, culprit->line->source);
    }
    if (count < outcome->culprits->len)
        fprintf(stream, "| | and %s more | |\n", label_count(outcome->culprits->len - count).text);
}

void gate_print_markdown(FILE *stream, const Gate *gate, size_t top)
{
    g_autofree char *result = wording_gate_result(gate);
    fprintf(stream, "### Heap: %s\n", result);
    g_autoptr(Places) places = places_new(NULL, gate->run);
    for (guint i = 0; i < gate->outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(gate->outcomes, Outcome, i);
        g_autofree char *sentence = wording_outcome(gate, outcome);
        fputs(outcome->has_passed ? "\nok: " : "\n**FAIL:** ", stream);
        bool names_process = outcome->process || (outcome->kind == RULE_LOST && outcome->reason);
        if (names_process)
            print_code(stream, sentence, false);
        else
            fputs(sentence, stream);
        fputc('\n', stream);
        if (outcome->culprits->len)
            print_culprits(stream, places, outcome, listed_count(outcome->culprits, top));
    }
    print_notes(stream, gate->notes);
}
