/*
 * The text report's rows. Each takes two lines: the main figures with the place and its source, then the
 * lesser facts in words. A wide screen gets columns for those.
 */
#include "analyzer/base/units.h"
#include "analyzer/profile/wording.h"
#include "viewer/text/text.h"
#include "viewer/text/text_facts.h"
#include "viewer/text/text_stack.h"

enum {
    WIDE_SCREEN = 140,
    BYTES_WIDTH = 8,
    LINES_AROUND_ROWS = 3, /* the headings, the footer and the prompt */
    LINES_PER_NOTE = 3,
    LINES_PER_ROW = 2,
    LINES_PER_STACK = 6, /* of a typical one */
    MIN_FITTED_ROWS = 2,
    MIN_GROUP_ROWS = 10, /* with --by, the table is what was asked for */
    MAX_FITTED_ROWS = 20,
    MAX_PATH_DEPTH = 4,
};

typedef struct {
    Screen *screen;
    const Profile *profile;
    const View *view;
    Ranking ranking;
    bool is_wide;
    bool is_fitted;
    int calls_width;
    int path_depth;
} Table;

static void print_headings(const Table *table)
{
    Screen *screen = table->screen;
    bool is_inclusive = table->ranking.is_inclusive;
    screen_print(screen, STYLE_FAINT, "%*s %*s %*s %*s", table->calls_width, "calls", BYTES_WIDTH, "bytes",
                 BYTES_WIDTH, "at peak", BYTES_WIDTH,
                 profile_figure_words(table->profile, FIGURE_LIVE)->column);
    if (table->is_wide)
        screen_print(screen, STYLE_FAINT, " max live     size  lifetime short");
    screen_print_line(screen, STYLE_FAINT, "  %s%s%s", group_kind_name(table->view->selection.group),
                      is_inclusive ? ", with all that it calls" : "",
                      table->ranking.is_by_memory ? ", by memory held" : "");
}

/* A figure stands out by its share of the whole. */
static void print_figure(const Table *table, const Row *row, Figure key, uint64_t whole)
{
    uint64_t value = row_value(row, key, table->ranking.is_inclusive);
    Style style = value && value >= whole / 2 ? STYLE_HOT : value >= whole / 10 ? STYLE_STRONG : STYLE_PLAIN;
    if (key == FIGURE_LIVE && style == STYLE_HOT)
        style = STYLE_STRONG;
    if (key == FIGURE_CALLS)
        screen_print(table->screen, style, "%*s", table->calls_width, label_count(value).text);
    else
        screen_print(table->screen, value ? style : STYLE_FAINT, " %*s", BYTES_WIDTH,
                     value ? label_bytes(value).text : "-");
}

static void print_figures(const Table *table, const Row *row)
{
    const Figures *totals = &table->profile->totals;
    print_figure(table, row, FIGURE_CALLS, totals->calls);
    print_figure(table, row, FIGURE_BYTES, totals->bytes);
    print_figure(table, row, FIGURE_PEAK, totals->peak_bytes);
    print_figure(table, row, FIGURE_LIVE, totals->peak_bytes);
    if (table->is_wide) {
        bool has_calls = row->self.calls;
        screen_print(table->screen, STYLE_PLAIN, " %8s %8s %9s %5s",
                     label_bytes(row->self.max_live_bytes).text,
                     has_calls ? label_typical_size(row).text : "-",
                     has_calls ? label_typical_lifetime(row).text : "-",
                     has_calls ? label_share(row->self.short_lived_calls, row->self.calls).text : "-");
    }
    screen_print(table->screen, STYLE_PLAIN, "  ");
}

char *text_place_context(const Profile *profile, const Location *location, GroupKind kind)
{
    if (!location || group_kind_is_component(kind))
        return location && kind == GROUP_CRATE && !location->crate ? g_strdup("(a module, not a crate)")
                                                                   : NULL;
    if (!location_has_line(location)) {
        g_autofree char *module = g_path_get_basename(location->module_path);
        bool is_named = g_str_has_prefix(location->short_function, module) || g_str_equal(module, ".");
        return is_named ? NULL : g_strconcat("in ", module, NULL);
    }
    if (kind == GROUP_FUNCTION)
        return g_path_get_basename(location->file);
    const char *source = profile_source_text(profile, location);
    return source && *source ? g_strdup(source) : g_strconcat("in ", location->short_function, NULL);
}

static void print_name(const Table *table, const Row *row)
{
    Screen *screen = table->screen;
    g_autofree char *name = wording_row_name(table->profile, row, table->path_depth);
    bool is_place = row->location && location_has_line(row->location) && row->kind != GROUP_FUNCTION &&
                    row->kind != GROUP_CRATE;
    screen_print_cut(screen, STYLE_PLACE, name,
                     table->is_fitted && !is_place ? screen->width - screen->column : G_MAXINT);
    g_autofree char *context = text_place_context(table->profile, row->location, row->kind);
    screen_print_aside(screen, STYLE_PLAIN, context);
    screen_end_line(screen);
}

int text_path_depth(const GPtrArray *rows)
{
    int depth = 0;
    for (bool is_clear = false; !is_clear && depth < MAX_PATH_DEPTH; depth += !is_clear) {
        g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        is_clear = true;
        for (guint i = 0; i < rows->len && is_clear; i++) {
            const Row *row = rows->pdata[i];
            const Location *location = row->location;
            if (!location || !location->file || group_kind_is_component(row->kind))
                continue;
            char *name = wording_place(&(Location){.file = location->file, .line = 1}, depth);
            const char *other = g_hash_table_lookup(files, name);
            is_clear = !other || other == location->file;
            g_hash_table_insert(files, name, (void *)location->file);
        }
    }
    return depth;
}

static void print_absence(Screen *screen, const Profile *profile)
{
    const char *text =
        "No allocation was recorded: the program did not call malloc, or has an allocator of its own.";
    if (profile->totals.calls || profile->totals.live_blocks)
        text = "No allocation passes the filter. --filter looks at own lines, and --focus at whole stacks.";
    else if (profile->has_range)
        text = "Nothing was allocated or live in this range; widen --from and --to.";
    screen_print_wrapped(screen, STYLE_WARNING, text);
}

static void print_footer(const Table *table, const GPtrArray *rows, size_t row_count)
{
    Screen *screen = table->screen;
    screen_print(screen, STYLE_FAINT, "%u of %s %ss", rows->len, label_count(row_count).text,
                 group_kind_name(table->view->selection.group));
    uint64_t calls = 0;
    for (guint i = 0; i < rows->len; i++)
        calls += ((const Row *)rows->pdata[i])->self.calls;
    if (!table->ranking.is_inclusive && calls)
        screen_print(screen, STYLE_FAINT, ", %s of calls",
                     label_share(calls, table->view->totals.calls).text);
    screen_print_line(screen, STYLE_FAINT, ". More: --top N, --sort KEY, --by GROUP");
}

static bool is_about_memory(Cause verdict)
{
    return verdict != CAUSE_CHURN && verdict != CAUSE_HEALTHY && verdict != CAUSE_UNKNOWN;
}

/* RowId, the most important first. A minor finding is not worth the place of a large row. */
static GArray *list_blamed_lines(const Diagnosis *diagnosis)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(RowId));
    for (int is_related = 0; is_related <= 1; is_related++) {
        for (guint i = 0; i < diagnosis->findings->len; i++) {
            const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
            if (finding->urgency != URGENCY_MINOR)
                g_array_append_vals(lines, is_related ? &finding->related_row : &finding->row, 1);
        }
    }
    return lines;
}

void text_table_print(Screen *screen, const Analysis *analysis, Ranking ranking)
{
    const View *view = analysis->view;
    const Profile *profile = view->profile;
    g_autoptr(GArray) blamed = list_blamed_lines(analysis->diagnosis);
    ranking.is_by_memory = ranking.sort == FIGURE_NONE && is_about_memory(analysis->diagnosis->verdict);
    ranking.wanted_lines = blamed;
    Table table = {
        .screen = screen,
        .profile = profile,
        .view = view,
        .ranking = ranking,
        .is_wide = screen->width >= WIDE_SCREEN,
        .is_fitted = ranking.top == TOP_TO_FIT,
        .calls_width = text_calls_width(profile),
    };
    int room = screen->height - screen->line_count - LINES_AROUND_ROWS - text_processes_height(profile) -
               LINES_PER_NOTE * (int)MIN(view->warning_count, 2);
    GroupKind group = view->selection.group;
    int least_rows = group == GROUP_LINE || group == GROUP_STACK ? MIN_FITTED_ROWS : MIN_GROUP_ROWS;
    if (table.is_fitted)
        ranking.top = CLAMP(room / (group == GROUP_STACK ? LINES_PER_STACK : LINES_PER_ROW), least_rows,
                            MAX_FITTED_ROWS);
    size_t row_count = 0;
    g_autoptr(GPtrArray) rows = view_rank_rows(view, group, &ranking, &row_count);
    if (!rows->len) {
        print_absence(screen, profile);
        return;
    }
    table.path_depth = text_path_depth(rows);
    print_headings(&table);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = g_ptr_array_index(rows, i);
        print_figures(&table, row);
        int indent = table.is_wide ? screen->column + 2 : table.calls_width + 2;
        print_name(&table, row);
        text_facts_print(
            screen, analysis, row,
            (FactLayout){ranking.sort, ranking.is_inclusive, table.is_wide, table.is_fitted, indent});
        if (row->kind == GROUP_STACK)
            text_stack_print(screen, view, row, (StackLayout){indent + 2, table.path_depth, table.is_fitted});
    }
    if (rows->len < row_count)
        print_footer(&table, rows, row_count);
}
