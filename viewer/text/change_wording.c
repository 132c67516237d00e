/* Puts changes and outcomes into words. */
#include "viewer/text/change_wording.h"

#include "analyzer/base/amounts.h"

#include <math.h>

static Label label_prefixed(const char *prefix, Label label)
{
    Label whole;
    g_snprintf(whole.text, sizeof whole.text, "%s%s", prefix, label.text);
    return whole;
}

Label label_total(const Digest *digest, Figure figure)
{
    if (figure == FIGURE_RSS && !digest->totals[figure])
        return (Label){"-"};
    bool is_bound = figure == FIGURE_RSS && digest->is_rss_lower_bound;
    bool is_estimate = figure <= FIGURE_LIVE && digest->sample_interval_bytes;
    return label_prefixed(is_bound      ? ">= "
                          : is_estimate ? "about "
                                        : "",
                          figure_label(figure, digest->totals[figure]));
}

Label label_change(Figure figure, uint64_t before, uint64_t after)
{
    if (before == after)
        return (Label){"-"};
    return label_prefixed(after > before ? "+" : "-", figure_label(figure, amount_distance(before, after)));
}

Label label_percent_change(uint64_t before, uint64_t after)
{
    Label label = {""};
    if (!before || before == after)
        return label;
    double percent = (double)amount_distance(before, after) * 100 / (double)before;
    /* Only all is 100%, and a change is never 0%. */
    if (after < before && after)
        percent = MIN(percent, 99.9);
    int decimals =
        percent < 0.095 ? (int)ceil(-log10(percent / 0.95)) : percent < 99.95 && lround(percent * 10) % 10;
    g_snprintf(label.text, sizeof label.text, "%c%.*f%%", after > before ? '+' : '-', decimals, percent);
    return label;
}

static const char *next_tail(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

static void add_places(Places *places, const Digest *digest)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) tails = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared_tails = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < digest->lines->len; i++) {
        const char *path = digest_line(digest, i)->file;
        if (path && g_hash_table_add(paths, (char *)path))
            for (const char *tail = path; tail; tail = next_tail(tail))
                if (!g_hash_table_add(tails, (char *)tail))
                    g_hash_table_add(shared_tails, (char *)tail);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, paths);
    for (void *path; g_hash_table_iter_next(&iterator, &path, NULL);) {
        const char *name = path;
        for (const char *tail = name; tail && !g_hash_table_contains(shared_tails, tail);
             tail = next_tail(tail))
            name = tail;
        g_hash_table_insert(places, path, (char *)name);
    }
}

Places *places_new(const Digest *before, const Digest *after)
{
    Places *places = g_hash_table_new(g_str_hash, g_str_equal);
    if (before)
        add_places(places, before);
    add_places(places, after);
    return places;
}

char *places_name(Places *places, const DigestLine *line)
{
    if (!digest_line_has_place(line))
        return g_strdup(line->short_function);
    const char *name = g_hash_table_lookup(places, line->file);
    return g_strdup_printf("%s:%u", name ? name : line->file, line->number);
}

char *wording_change_place(Places *places, const Change *change)
{
    const DigestLine *line = change_line(change);
    return change->is_whole_function ? g_strdup(line->short_function) : places_name(places, line);
}

char *wording_change_counts(const Comparison *comparison, size_t shown)
{
    guint count = comparison->changes->len;
    if (!count)
        return g_strdup("No line changed.");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s line%s changed, and %s did not.", label_count(count).text,
                    count == 1 ? "" : "s", label_count(comparison->unchanged_count).text);
    if (shown < count)
        g_string_append_printf(text, " --top 0 shows the other %s.", label_count(count - shown).text);
    return g_string_free(text, FALSE);
}

/* In bytes where rounding would make a value look like the one that it is held against. */
static Label label_against(Figure figure, uint64_t value, uint64_t other)
{
    Label label = figure_label(figure, value);
    if (value != other && g_str_equal(label.text, figure_label(figure, other).text))
        g_snprintf(label.text, sizeof label.text, "%s B", label_count(value).text);
    return label;
}

/* With as many decimals as it takes to tell the rate from 0 and from the one that it is held against. */
static char *word_rate(Figure figure, double rate, double other)
{
    enum { LEAST_DECIMALS = 2, MOST_DECIMALS = 12 };
    double scale = pow(10, LEAST_DECIMALS);
    int decimals = LEAST_DECIMALS;
    for (; decimals < MOST_DECIMALS && ((rate != other && round(rate * scale) == round(other * scale)) ||
                                        (rate > 0 && rate * scale < 10));
         decimals++)
        scale *= 10;
    double rounded = round(rate * scale) / scale;
    g_autofree char *fraction = g_strdup_printf("%.*f", decimals, rounded - floor(rounded));
    for (char *last = fraction + strlen(fraction) - 1; last > fraction && strchr("0.,", *last); last--)
        *last = '\0';
    return g_strconcat(label_count((uint64_t)MIN(rounded, (double)INT64_MAX)).text,
                       g_strdelimit(fraction, ",", '.') + 1, figure == FIGURE_CALLS ? "" : " B", NULL);
}

static char *word_budget_each(const Outcome *outcome)
{
    double each = (double)outcome->value / (double)outcome->iterations;
    g_autofree char *value = word_rate(outcome->figure, each, outcome->limit_each);
    g_autofree char *limit = word_rate(outcome->figure, outcome->limit_each, each);
    return g_strdup_printf(
        "%s %s per iteration (%s in %s), %s the budget of %s", figure_words(outcome->figure)->total, value,
        figure_label(outcome->figure, outcome->value).text, label_count(outcome->iterations).text,
        outcome->has_passed ? "within" : "over", limit);
}

static char *word_growth(const Gate *gate, const Outcome *outcome)
{
    Figure figure = outcome->figure;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s, ", figure_words(figure)->total,
                    label_against(figure, outcome->value, outcome->baseline).text);
    if (outcome->value == outcome->baseline)
        g_string_append(text, "as in the baseline");
    else
        g_string_append_printf(
            text, "%s from %s",
            outcome->baseline ? label_percent_change(outcome->baseline, outcome->value).text : "up",
            label_against(figure, outcome->baseline, outcome->value).text);
    g_string_append_printf(text, "; may grow %.10g%%", (double)gate->max_growth / GROWTH_PER_PERCENT);
    if (!outcome->has_passed && outcome->limit != outcome->baseline)
        g_string_append_printf(text, ", to %s", label_against(figure, outcome->limit, outcome->value).text);
    return g_string_free(text, FALSE);
}

static char *word_verdict(const Gate *gate, const Outcome *outcome)
{
    const char *verdict = gate->run->verdict;
    if (outcome->has_passed)
        return g_strdup_printf("no %s; the verdict is %s", outcome->reason, verdict);
    if (g_str_equal(verdict, outcome->reason))
        return g_strdup_printf("the verdict is %s, which is forbidden", verdict);
    return g_strdup_printf("%s was found besides %s, and is forbidden", outcome->reason, verdict);
}

static char *word_lost(const Outcome *outcome)
{
    if (!outcome->blocks)
        return g_strdup(outcome->reason ?: "nothing is lost");
    return g_strdup_printf("lost: %s in %s block%s%s%s", label_bytes(outcome->value).text,
                           label_count(outcome->blocks).text, outcome->blocks == 1 ? "" : "s",
                           outcome->reason ? "; " : "", outcome->reason ?: "");
}

char *wording_outcome(const Gate *gate, const Outcome *outcome)
{
    Figure figure = outcome->figure;
    switch (outcome->kind) {
    case RULE_COMPLETE:
        return outcome->has_passed
                   ? g_strdup("the log is complete")
                   : g_strdup_printf("the run %s; --allow-incomplete accepts that", outcome->reason);
    case RULE_BUDGET:
        if (outcome->iterations)
            return word_budget_each(outcome);
        return g_strdup_printf("%s %s%s%s, %s the budget of %s", figure_words(figure)->total,
                               label_against(figure, outcome->value, outcome->limit).text,
                               outcome->process ? " in " : "", outcome->process ? outcome->process : "",
                               outcome->has_passed ? "within" : "over",
                               label_against(figure, outcome->limit, outcome->value).text);
    case RULE_GROWTH:
        return word_growth(gate, outcome);
    case RULE_LEAKS:
        return outcome->has_passed
                   ? g_strdup("no leaks")
                   : g_strdup_printf("leaks: %s in %s block%s still %s", label_bytes(outcome->value).text,
                                     label_count(outcome->blocks).text, outcome->blocks == 1 ? "" : "s",
                                     figure_words_at(FIGURE_LIVE, gate->run->is_at_exit)->total);
    case RULE_LOST:
        return word_lost(outcome);
    case RULE_VERDICT:
        break;
    }
    return word_verdict(gate, outcome);
}

char *wording_culprit_amount(const Outcome *outcome, const Culprit *culprit)
{
    if (outcome->iterations)
        return word_rate(outcome->figure, (double)culprit->amount / (double)outcome->iterations, 0);
    Label amount = figure_label(outcome->figure, culprit->amount);
    if (outcome->kind == RULE_LEAKS || outcome->kind == RULE_LOST)
        return g_strdup_printf("%s in %s", amount.text, label_count(culprit->blocks).text);
    return g_strconcat(outcome->kind == RULE_GROWTH ? "+" : "", amount.text,
                       outcome->figure == FIGURE_RSS ? " at the heap's peak" : "", NULL);
}

char *wording_gate_result(const Gate *gate)
{
    guint count = gate->outcomes->len;
    if (gate->failure_count)
        return g_strdup_printf("%u of %u check%s failed", gate->failure_count, count, count == 1 ? "" : "s");
    return g_strdup_printf("%u check%s passed", count, count == 1 ? "" : "s");
}
