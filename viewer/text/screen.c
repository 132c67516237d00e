/* Measures, cleans and styles text. */
#include "viewer/text/screen.h"

enum { TAB_WIDTH = 4, WRAP_INDENT = 2, ASIDE_GAP = 2, LEAST_ASIDE_WIDTH = 8 };

/* The character at *cursor as it is shown; moves past it. */
static gunichar next_shown(const char **cursor)
{
    gunichar character = g_utf8_get_char_validated(*cursor, -1);
    if (!g_unichar_validate(character)) {
        ++*cursor;
        return '?';
    }
    *cursor = g_utf8_next_char(*cursor);
    return character == '\t' || g_unichar_isprint(character) ? character : '?';
}

static int character_width(gunichar character)
{
    if (character == '\t')
        return TAB_WIDTH;
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int screen_text_width(const char *text)
{
    int width = 0;
    while (*text)
        width += character_width(next_shown(&text));
    return width;
}

static void put_character(const Screen *screen, Style style, gunichar character)
{
    char bytes[8];
    if (screen->sink)
        screen->sink(style, character);
    else
        fwrite(bytes, 1, (size_t)g_unichar_to_utf8(character, bytes), screen->stream);
}

static void put_text(Screen *screen, Style style, const char *text, int width)
{
    static const char *const codes[] = {NULL, "1", "2", "36", "1;31", "33"};
    bool is_styled = !screen->sink && screen->has_colour && style != STYLE_PLAIN;
    if (is_styled)
        fprintf(screen->stream, "\033[%sm", codes[style]);
    while (*text) {
        gunichar character = next_shown(&text);
        width -= character_width(character);
        if (width < 0)
            break;
        screen->column += character_width(character);
        for (int i = character == '\t' ? TAB_WIDTH : 1; i > 0; i--)
            put_character(screen, style, character == '\t' ? ' ' : character);
    }
    if (is_styled)
        fputs("\033[0m", screen->stream);
}

void screen_print(Screen *screen, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    put_text(screen, style, text, G_MAXINT);
}

void screen_print_cut(Screen *screen, Style style, const char *text, int width)
{
    const char *mark = screen->has_unicode ? "…" : "...";
    if (screen_text_width(text) <= width) {
        put_text(screen, style, text, width);
    } else if (width > screen_text_width(mark)) {
        put_text(screen, style, text, width - screen_text_width(mark));
        put_text(screen, STYLE_FAINT, mark, width);
    }
}

void screen_print_aside(Screen *screen, Style style, const char *text)
{
    if (text && screen->column + LEAST_ASIDE_WIDTH < screen->width) {
        screen_pad(screen, screen->column + ASIDE_GAP);
        screen_print_fitted(screen, style, text);
    }
}

void screen_print_note(Screen *screen, const char *sentence)
{
    screen_print(screen, STYLE_WARNING, "note: ");
    screen_print_wrapped(screen, STYLE_PLAIN, sentence);
}

void screen_print_wrapped(Screen *screen, Style style, const char *text)
{
    screen_print_hanging(screen, style, text, WRAP_INDENT);
}

void screen_print_hanging(Screen *screen, Style style, const char *text, int indent)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        if (word != words && screen->column + 1 + screen_text_width(*word) > screen->width) {
            screen_end_line(screen);
            screen_pad(screen, indent);
        } else if (word != words) {
            screen_pad(screen, screen->column + 1);
        }
        put_text(screen, style, *word, G_MAXINT);
    }
    screen_end_line(screen);
}

void screen_pad(Screen *screen, int column)
{
    for (; screen->column < column; screen->column++)
        put_character(screen, STYLE_PLAIN, ' ');
}

void screen_end_line(Screen *screen)
{
    put_character(screen, STYLE_PLAIN, '\n');
    screen->column = 0;
    screen->line_count++;
}
