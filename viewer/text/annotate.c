/* Matches a source file with a recorded one, and prints it. */
#include "viewer/text/annotate.h"

#include "analyzer/base/error.h"
#include "analyzer/base/units.h"
#include "analyzer/profile/wording.h"
#include "viewer/text/text.h"

#include <stdlib.h>

enum { LISTED_FILES = 6, BYTES_WIDTH = 8 };

/* How many whole components two paths have in common at their ends. */
static int shared_tail(const char *first, const char *second)
{
    g_auto(GStrv) a = g_strsplit(first, "/", -1);
    g_auto(GStrv) b = g_strsplit(second, "/", -1);
    int count = 0;
    for (guint i = g_strv_length(a), j = g_strv_length(b); i && j && g_str_equal(a[i - 1], b[j - 1]);
         i--, j--)
        count++;
    return count;
}

/* The recorded files, those that allocate most first. */
static GPtrArray *list_files(const GPtrArray *rows)
{
    GPtrArray *files = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const Location *location = ((const Row *)rows->pdata[i])->location;
        if (location && location_has_line(location) && g_hash_table_add(seen, (void *)location->file))
            g_ptr_array_add(files, (void *)location->file);
    }
    return files;
}

static char *join_some(GPtrArray *files)
{
    g_ptr_array_set_size(files, (int)MIN(files->len, LISTED_FILES));
    g_ptr_array_add(files, NULL);
    return g_strjoinv(", ", (char **)files->pdata);
}

static const char *match_file(const View *view, const GPtrArray *rows, const char *source, GError **error)
{
    g_autoptr(GPtrArray) files = list_files(rows);
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    g_autofree char *resolved = realpath(source, NULL);
    int best_score = 1;
    for (guint i = 0; i < files->len; i++) {
        int score =
            MAX(shared_tail(files->pdata[i], source), resolved ? shared_tail(files->pdata[i], resolved) : 0);
        /* A file that is here must not get the figures of another that is here too. */
        g_autofree char *recorded = score && resolved ? realpath(files->pdata[i], NULL) : NULL;
        if (recorded)
            score = g_str_equal(recorded, resolved) ? G_MAXINT : 0;
        if (score > best_score)
            g_ptr_array_set_size(best, 0);
        if (score >= best_score)
            g_ptr_array_add(best, files->pdata[i]);
        best_score = MAX(best_score, score);
    }
    if (best->len == 1)
        return best->pdata[0];
    bool is_ambiguous = best->len;
    bool has_lines = files->len;
    g_autofree char *list = join_some(is_ambiguous ? best : files);
    if (has_lines)
        return FAIL_NULL(error, BAD_INPUT, "%s: %s: %s", source,
                         is_ambiguous ? "several recorded files match; name one of"
                                      : "no own line of this file allocates; try",
                         list);
    return FAIL_NULL(error, BAD_INPUT, "%s: no allocation has a source line; %s", source,
                     view->warning_count ? view->warnings[0] : "see 'heapprof report'");
}

typedef struct {
    Screen *screen;
    const Profile *profile;
    int calls_width;
    int number_width;
} Margin;

static void print_margin(const Margin *margin, const Row *row)
{
    /* A line that only calls others shows what they allocate, in brackets. */
    bool is_caller = !row_allocates(row);
    const uint64_t *figures = is_caller ? row->inclusive : row->self.main;
    Style style = is_caller                                              ? STYLE_FAINT
                  : row->self.calls >= margin->profile->totals.calls / 2 ? STYLE_HOT
                                                                         : STYLE_STRONG;
    screen_print(margin->screen, style, "%c%*s", is_caller ? '(' : ' ', margin->calls_width,
                 label_count(figures[FIGURE_CALLS]).text);
    for (Figure figure = FIGURE_BYTES; figure <= FIGURE_LIVE; figure++)
        screen_print(margin->screen, style, " %*s", BYTES_WIDTH,
                     figures[figure] ? label_bytes(figures[figure]).text : "-");
    screen_print(margin->screen, style, "%c", is_caller ? ')' : ' ');
}

static void print_line(const Margin *margin, const Row *row, size_t number, const char *text)
{
    Screen *screen = margin->screen;
    if (row)
        print_margin(margin, row);
    screen_pad(screen, margin->calls_width + 3 * (BYTES_WIDTH + 1) + 3);
    screen_print(screen, row ? STYLE_PLACE : STYLE_FAINT, "%*zu", margin->number_width, number);
    if (*text)
        screen_print(screen, STYLE_PLAIN, "  %s", text);
    screen_end_line(screen);
}

static void print_listing(Margin *margin, const Row *const *rows, const char *const *lines, size_t count,
                          int context)
{
    Screen *screen = margin->screen;
    screen_print_line(screen, STYLE_FAINT, " %*s %*s %*s %*s   (brackets: allocated by what the line calls)",
                      margin->calls_width, "calls", BYTES_WIDTH, "bytes", BYTES_WIDTH, "at peak", BYTES_WIDTH,
                      profile_figure_words(margin->profile, FIGURE_LIVE)->column);
    size_t next = 0;
    for (size_t i = 0; i < count; i++) {
        if (!rows[i] && context >= 0)
            continue;
        size_t reach = (size_t)MAX(context, 0);
        size_t first = MAX(next, i - MIN(i, reach));
        if (next && first > next)
            screen_end_line(screen);
        for (next = first; next < count && next <= i + reach; next++)
            print_line(margin, rows[next], next + 1, lines[next]);
    }
}

bool annotate_print(Screen *screen, const View *view, const char *source, int context, GError **error)
{
    const Profile *profile = view->profile;
    size_t row_count = 0;
    g_autoptr(GPtrArray) ranked =
        view_rank_rows(view, GROUP_LINE, &(Ranking){.has_callers = true}, &row_count);
    const char *file = match_file(view, ranked, source, error);
    if (!file)
        return false;
    if (symbolizer_source_has_changed(profile->symbolizer, file))
        return FAIL(error, BAD_INPUT,
                    "%s: it has changed since the build that ran; record again, or name the old text's "
                    "folder with --source-map OLD=NEW",
                    file);
    size_t count = 0;
    const char *const *lines = symbolizer_source(profile->symbolizer, file, &count);
    if (!lines)
        lines = symbolizer_source(profile->symbolizer, source, &count);
    if (!lines)
        return FAIL(error, BAD_INPUT,
                    "%s: cannot read the source; give its present path, or use --source-map OLD=NEW", file);
    g_autofree const Row **rows = g_new0(const Row *, count + 1);
    uint32_t last_line = 0;
    for (guint i = 0; i < ranked->len; i++) {
        const Row *row = g_ptr_array_index(ranked, i);
        if (row->location && row->location->file == file && row->location->line) {
            rows[MIN(row->location->line - 1, count)] = row;
            last_line = MAX(last_line, row->location->line);
        }
    }
    text_summary_print(screen, view);
    screen_end_line(screen);
    screen_print_line(screen, STYLE_PLACE, "%s", file);
    Margin margin = {screen, profile, text_calls_width(profile), g_snprintf(NULL, 0, "%zu", count)};
    print_listing(&margin, rows, lines, count, context);
    if (last_line > count)
        screen_print_line(screen, STYLE_WARNING,
                          "note: line %u allocates, but the file has changed and is shorter now", last_line);
    text_warnings_print(screen, view, false);
    return true;
}
