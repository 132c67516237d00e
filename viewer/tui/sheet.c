/* Gathers what a Screen writes. */
#include "viewer/tui/sheet.h"

static SheetLine *open_line(const Sheet *sheet)
{
    return &g_array_index(sheet->lines, SheetLine, sheet->lines->len - 1);
}

static void start_line(Sheet *sheet)
{
    SheetLine line = {.glyphs = g_array_new(FALSE, FALSE, sizeof(Glyph))};
    g_array_append_val(sheet->lines, line);
}

static void line_clear(void *line)
{
    g_array_unref(((SheetLine *)line)->glyphs);
}

static void take_character(void *context, Style style, gunichar character)
{
    Glyph glyph = {character, style};
    if (character == '\n')
        start_line(context);
    else
        g_array_append_val(open_line(context)->glyphs, glyph);
}

Sheet *sheet_new(const Screen *model)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){*model, g_array_new(FALSE, FALSE, sizeof(SheetLine))};
    sheet->screen.sink = take_character;
    sheet->screen.sink_context = sheet;
    sheet->screen.column = 0;
    g_array_set_clear_func(sheet->lines, line_clear);
    start_line(sheet);
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    if (!sheet)
        return;
    g_array_unref(sheet->lines);
    g_free(sheet);
}

int sheet_height(const Sheet *sheet)
{
    return (int)sheet->lines->len - 1;
}

void sheet_set_height(Sheet *sheet, int height)
{
    g_array_set_size(sheet->lines, (guint)CLAMP(height, 0, sheet_height(sheet)));
    sheet->screen.column = 0;
    do
        start_line(sheet);
    while (sheet_height(sheet) < height);
}

void sheet_end_line(Sheet *sheet, bool is_bar)
{
    open_line(sheet)->is_bar = is_bar;
    screen_end_line(&sheet->screen);
}

void sheet_append(Sheet *sheet, const Sheet *other, int first, int count)
{
    for (int i = first; i < sheet_height(other) && i - first < count; i++) {
        const SheetLine *line = &g_array_index(other->lines, SheetLine, i);
        g_array_append_vals(open_line(sheet)->glyphs, line->glyphs->data, line->glyphs->len);
        sheet_end_line(sheet, line->is_bar);
    }
}
