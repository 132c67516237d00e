/* The words for each figure. */
#include "analyzer/base/figure.h"

#include <glib.h>

static const FigureWords table[FIGURE_NONE] = {
    [FIGURE_CALLS] = {"calls", "calls", "calls", "calls", "Allocation calls", "heap-calls"},
    [FIGURE_BYTES] = {"bytes", "bytes", "bytes", "bytes", "Bytes allocated", "heap-bytes"},
    [FIGURE_PEAK] = {"peak", "peak_bytes", "at peak", "peak heap", "Bytes at the heap peak",
                     "heap-peak-bytes"},
    [FIGURE_LIVE] = {"live", "live_at_exit_bytes", "at exit", "live at exit", "Bytes live at exit",
                     "heap-live-at-exit-bytes"},
    [FIGURE_RSS] = {"rss", "peak_rss_bytes", .total = "peak RSS", .bencher = "peak-rss-bytes"},
    [FIGURE_RETAINED] = {"retained", "retained_bytes", "retained", .title = "Bytes retained"},
    [FIGURE_MAX_LIVE] = {"max-live", "max_live_bytes", .column = "max live"},
    [FIGURE_GAIN] = {"gain", .field = "live_gain_bytes"},
    [FIGURE_SIZE] = {"size", "typical_size_bytes", .column = "size"},
    [FIGURE_LIFETIME] = {"lifetime", "typical_lifetime_ns", .column = "lifetime"},
    [FIGURE_SHORT_LIVED] = {"short-lived", "short_lived_calls", .column = "short"},
    [FIGURE_GROWTH] = {"growth", .field = "growth"},
    [FIGURE_TIME] = {"time", .field = "estimated_allocator_ns"},
    [FIGURE_LOST] = {"lost", "lost_bytes", .total = "lost"},
    [FIGURE_UNUSED] = {"unused", "unused_bytes", .total = "unused"},
    [FIGURE_DUPLICATE] = {"duplicate", "duplicate_bytes", .total = "duplicate"},
};

const FigureWords *figure_words(Figure figure)
{
    return &table[figure];
}

const FigureWords *figure_words_at(Figure figure, bool is_at_exit)
{
    static const FigureWords at_end = {"live",        "live_at_exit_bytes",    "at end",
                                       "live at end", "Bytes live at the end", "heap-live-at-exit-bytes"};
    return figure == FIGURE_LIVE && !is_at_exit ? &at_end : &table[figure];
}

static bool is_same_word(const char *typed, const char *word)
{
    g_autofree char *one = g_strdelimit(g_strdup(typed), "_ ", '-');
    g_autofree char *other = word ? g_strdelimit(g_strdup(word), "_ ", '-') : NULL;
    return other && g_ascii_strcasecmp(one, other) == 0;
}

Figure figure_parse(const char *text, FigureSet choices)
{
    for (Figure figure = 0; figure < FIGURE_NONE; figure++) {
        const FigureWords *words = &table[figure];
        if (choices & FIGURE_BIT(figure) &&
            (is_same_word(text, words->name) || is_same_word(text, words->field) ||
             is_same_word(text, words->column) || is_same_word(text, words->total)))
            return figure;
    }
    return FIGURE_NONE;
}

void figure_list(FigureSet choices, char *list, size_t size_bytes)
{
    *list = '\0';
    for (Figure figure = 0; figure < FIGURE_NONE; figure++) {
        if (!(choices & FIGURE_BIT(figure)))
            continue;
        g_strlcat(list, !*list ? "" : choices >> figure > 1 ? ", " : " or ", size_bytes);
        g_strlcat(list, table[figure].name, size_bytes);
    }
}

Label figure_label(Figure figure, uint64_t value)
{
    return figure == FIGURE_CALLS ? label_count(value) : label_bytes(value);
}
