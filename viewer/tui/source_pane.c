/* Annotated source: its lines and keys. */
#include "viewer/tui/source_pane.h"

#include "analyzer/profile/wording.h"
#include "viewer/tui/outline.h"

enum { SHIFT_STEP = 16, HEADING_PATH_DEPTH = 2 };

static void centre_on(SourcePane *source, int line)
{
    source->scroll.cursor = line;
    if (line < source->scroll.top || line >= source->scroll.top + source->scroll.height)
        source->scroll.top = line - source->scroll.height / 2;
}

SourcePane *source_pane_new(const View *view, const Location *location)
{
    size_t count = 0;
    const char *const *lines = symbolizer_source(view->profile->symbolizer, location->file, &count);
    if (!lines || !count)
        return NULL;
    SourcePane *source = g_new(SourcePane, 1);
    *source = (SourcePane){.file = location->file, .lines = lines, .line_count = (int)count};
    source->scroll.cursor = (int)CLAMP(location->line, 1, count) - 1;
    source_pane_reload(source, view);
    return source;
}

void source_pane_free(SourcePane *source)
{
    if (source)
        g_free((void *)source->rows);
    g_free(source);
}

void source_pane_reload(SourcePane *source, const View *view)
{
    g_free((void *)source->rows);
    source->rows = g_new0(const Row *, source->line_count);
    for (RowId id = ROW_NONE + 1; id < view->line_count; id++) {
        const Row *row = &view->lines[id];
        const Location *location = row->location;
        if (row_has_figures(row) && location && location->file == source->file && location->line &&
            location->line <= (uint32_t)source->line_count)
            source->rows[location->line - 1] = row;
    }
}

void source_pane_draw(Screen *screen, SourcePane *source, const Columns *columns, int height)
{
    Scroll *scroll = &source->scroll;
    if (!scroll->height)
        scroll->top = scroll->cursor - height / 2;
    int end = scroll_fit(scroll, source->line_count, height);
    columns_print_headings(screen, columns);
    g_autofree char *place = wording_place(
        &(Location){.file = source->file, .line = (uint32_t)scroll->cursor + 1}, HEADING_PATH_DEPTH);
    const char *slash = strrchr(place, '/');
    bool is_too_long = slash && screen_text_width(place) > screen->width - screen->column;
    screen_print_line(screen, STYLE_PLACE, "%s", is_too_long ? slash + 1 : place);
    int number_width = g_snprintf(NULL, 0, "%d", source->line_count);
    for (int i = scroll->top; i < end; i++) {
        const Row *row = source->rows[i];
        columns_print(screen, columns, row ? row->inclusive : NULL, row);
        screen_print(screen, row ? STYLE_PLACE : STYLE_FAINT, "%*d ", number_width, i + 1);
        const char *text = source->lines[i];
        for (int skipped = 0; skipped < source->shift && *text; skipped++)
            text = g_utf8_next_char(text);
        screen_print_fitted(screen, STYLE_PLAIN, text);
        display_end_line(screen, i == scroll->cursor);
    }
}

static int line_after(const SourcePane *source, int steps)
{
    return (source->scroll.cursor + source->line_count + steps) % source->line_count;
}

static void go_to_next_row(SourcePane *source, int step)
{
    for (int i = 1; i < source->line_count; i++) {
        if (source->rows[line_after(source, i * step)]) {
            centre_on(source, line_after(source, i * step));
            return;
        }
    }
}

static void go_to_greatest(SourcePane *source, const Columns *columns)
{
    int best = source->scroll.cursor;
    uint64_t most = 0;
    for (int i = 0; i < source->line_count; i++) {
        uint64_t value =
            source->rows[i] ? row_value(source->rows[i], columns->figure, columns->is_inclusive) : 0;
        best = value > most ? i : best;
        most = MAX(most, value);
    }
    centre_on(source, best);
}

void source_pane_press(SourcePane *source, const Columns *columns, Key key)
{
    if (key == '\t' || key == PRESS_BACK_TAB)
        go_to_next_row(source, key == '\t' ? 1 : -1);
    else if (key == 'H')
        go_to_greatest(source, columns);
    else if (key == PRESS_RIGHT || key == PRESS_LEFT)
        source->shift = MAX(source->shift + (key == PRESS_RIGHT ? SHIFT_STEP : -SHIFT_STEP), 0);
    else
        scroll_press(&source->scroll, key);
}

bool source_pane_find(SourcePane *source, const GString *search, int step)
{
    for (int i = 1; i <= source->line_count; i++) {
        if (search_matches(search, source->lines[line_after(source, i * step)])) {
            centre_on(source, line_after(source, i * step));
            return true;
        }
    }
    return false;
}
