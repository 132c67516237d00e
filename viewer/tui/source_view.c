/* Annotated source: its lines and keys. */
#include "viewer/tui/source_view.h"

#include "analyzer/profile/attribution.h"
#include "analyzer/profile/wording.h"
#include "viewer/tui/outline.h"

enum { SHIFT_STEP = 16, HEADING_PATH_DEPTH = 2 };

static void centre_on(SourceView *view, int line)
{
    view->scroll.cursor = line;
    if (line < view->scroll.top || line >= view->scroll.top + view->scroll.height)
        view->scroll.top = line - view->scroll.height / 2;
}

SourceView *source_view_new(const Profile *profile, const Location *location)
{
    size_t count = 0;
    const char *const *lines = symbolizer_source(profile->symbolizer, location->file, &count);
    if (!lines || !count)
        return NULL;
    SourceView *view = g_new(SourceView, 1);
    *view = (SourceView){.file = location->file, .lines = lines, .line_count = (int)count};
    view->scroll.cursor = (int)CLAMP(location->line, 1, count) - 1;
    source_view_reload(view, profile);
    return view;
}

void source_view_free(SourceView *view)
{
    if (view)
        g_free((void *)view->rows);
    g_free(view);
}

void source_view_reload(SourceView *view, const Profile *profile)
{
    g_free((void *)view->rows);
    view->rows = g_new0(const Row *, view->line_count);
    for (RowId id = ROW_NONE + 1; id < profile->rows->len; id++) {
        const Row *row = profile_row(profile, id);
        const Location *location = row->location;
        if (row->kind == GROUP_LINE && location && location->file == view->file && location->line &&
            location->line <= (uint32_t)view->line_count)
            view->rows[location->line - 1] = row;
    }
}

void source_view_draw(Sheet *sheet, SourceView *view, const Columns *columns, int height)
{
    Screen *screen = &sheet->screen;
    Scroll *scroll = &view->scroll;
    if (!scroll->height)
        scroll->top = scroll->cursor - height / 2;
    scroll_fit(scroll, view->line_count, height);
    columns_print_headings(screen, columns);
    g_autofree char *place = wording_place(
        &(Location){.file = view->file, .line = (uint32_t)scroll->cursor + 1}, HEADING_PATH_DEPTH);
    const char *slash = strrchr(place, '/');
    bool is_too_long = slash && screen_text_width(place) > screen->width - screen->column;
    screen_print(screen, STYLE_PLACE, "%s", is_too_long ? slash + 1 : place);
    screen_end_line(screen);
    int end = sheet_height(sheet) + height;
    int number_width = g_snprintf(NULL, 0, "%d", view->line_count);
    for (int i = scroll->top; i < MIN(view->line_count, scroll->top + height); i++) {
        const Row *row = view->rows[i];
        columns_print(screen, columns, row ? row->inclusive : NULL, row);
        screen_print(screen, row ? STYLE_PLACE : STYLE_FAINT, "%*d ", number_width, i + 1);
        const char *text = view->lines[i];
        for (int skipped = 0; skipped < view->shift && *text; skipped++)
            text = g_utf8_next_char(text);
        screen_print_cut(screen, STYLE_PLAIN, text, screen->width - screen->column);
        sheet_end_line(sheet, i == scroll->cursor);
    }
    sheet_set_height(sheet, end);
}

static int line_after(const SourceView *view, int steps)
{
    return (view->scroll.cursor + view->line_count + steps) % view->line_count;
}

static void go_to_next_row(SourceView *view, int step)
{
    for (int i = 1; i < view->line_count; i++) {
        if (view->rows[line_after(view, i * step)]) {
            centre_on(view, line_after(view, i * step));
            return;
        }
    }
}

static void go_to_greatest(SourceView *view, const Columns *columns)
{
    int best = view->scroll.cursor;
    uint64_t most = 0;
    for (int i = 0; i < view->line_count; i++) {
        uint64_t value = view->rows[i] ? row_value(view->rows[i], columns->figure, columns->is_inclusive) : 0;
        best = value > most ? i : best;
        most = MAX(most, value);
    }
    centre_on(view, best);
}

void source_view_press(SourceView *view, const Columns *columns, Key key)
{
    if (key == '\t' || key == PRESS_BACK_TAB)
        go_to_next_row(view, key == '\t' ? 1 : -1);
    else if (key == 'H')
        go_to_greatest(view, columns);
    else if (key == PRESS_RIGHT || key == PRESS_LEFT)
        view->shift = MAX(view->shift + (key == PRESS_RIGHT ? SHIFT_STEP : -SHIFT_STEP), 0);
    else
        scroll_press(&view->scroll, key);
    scroll_fit(&view->scroll, view->line_count, view->scroll.height);
}

bool source_view_find(SourceView *view, const GString *search, int step)
{
    for (int i = 1; i <= view->line_count; i++) {
        if (search_matches(search, view->lines[line_after(view, i * step)])) {
            centre_on(view, line_after(view, i * step));
            return true;
        }
    }
    return false;
}
