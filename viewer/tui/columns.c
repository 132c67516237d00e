/* Lays out figures for the width that there is. */
#include "viewer/tui/columns.h"

#include "analyzer/base/units.h"
#include "viewer/text/text.h"
#include "viewer/text/text_facts.h"

enum { BYTES_WIDTH = 8, SHARE_WIDTH = 5, NARROW_SCREEN = 70, WIDE_SCREEN = 130 };

static int value_width(const Profile *profile, Figure figure)
{
    return figure == FIGURE_CALLS ? MAX(text_calls_width(profile), BYTES_WIDTH) : BYTES_WIDTH;
}

/* A narrow screen has room for the shares alone. */
static int pair_width(const Screen *screen, const Columns *columns)
{
    if (screen->width < NARROW_SCREEN)
        return SHARE_WIDTH + 1;
    return value_width(columns->view->profile, columns->figure) + SHARE_WIDTH + 1;
}

static bool has_column(const Screen *screen, const Columns *columns, Figure figure)
{
    return screen->width >= WIDE_SCREEN && figure != columns->figure;
}

void columns_print_headings(Screen *screen, const Columns *columns)
{
    const char *name = profile_figure_words(columns->view->profile, columns->figure)->column;
    const char *const halves[] = {"incl.", "self"};
    for (size_t i = 0; i < G_N_ELEMENTS(halves); i++) {
        g_autofree char *heading =
            g_strjoin(" ", halves[i], screen->width < NARROW_SCREEN ? NULL : name, NULL);
        screen_print(screen, columns->is_inclusive == !i ? STYLE_STRONG : STYLE_FAINT, "%*s",
                     pair_width(screen, columns), heading);
    }
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
        if (has_column(screen, columns, figure))
            screen_print(screen, STYLE_FAINT, " %*s", value_width(columns->view->profile, figure),
                         profile_figure_words(columns->view->profile, figure)->column);
    screen_print(screen, STYLE_PLAIN, "  ");
}

static void print_pair(Screen *screen, const Columns *columns, uint64_t value)
{
    uint64_t whole = columns->view->profile->totals.main[columns->figure];
    int width = pair_width(screen, columns);
    if (!value) {
        screen_print(screen, STYLE_FAINT, "%*s", width, "-");
        return;
    }
    Style style = value >= whole / 2 ? STYLE_HOT : value >= whole / 10 ? STYLE_STRONG : STYLE_PLAIN;
    screen_print(screen, style, "%*s%*s", width - SHARE_WIDTH,
                 screen->width < NARROW_SCREEN ? "" : figure_label(columns->figure, value).text, SHARE_WIDTH,
                 label_share(value, whole).text);
}

void columns_print(Screen *screen, const Columns *columns, const uint64_t *inclusive, const Row *self)
{
    int end = screen->column + pair_width(screen, columns);
    if (inclusive)
        print_pair(screen, columns, inclusive[columns->figure]);
    screen_pad(screen, end);
    if (self)
        print_pair(screen, columns, row_value(self, columns->figure, false));
    screen_pad(screen, end + pair_width(screen, columns));
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++) {
        if (!has_column(screen, columns, figure))
            continue;
        uint64_t value = self ? row_value(self, figure, false) : 0;
        screen_print(screen, value ? STYLE_PLAIN : STYLE_FAINT, " %*s",
                     value_width(columns->view->profile, figure),
                     value  ? figure_label(figure, value).text
                     : self ? "-"
                            : "");
    }
    screen_print(screen, STYLE_PLAIN, "  ");
}

static void print_whereabouts(Screen *screen, const Location *location)
{
    const char *path = location->file ? location->file : location->module_path;
    int room = MAX(screen->width - screen_text_width(path) - 2, screen->width / 2);
    screen_print_cut(screen, STYLE_STRONG, location->function, room);
    screen_pad(screen, screen->column + 2);
    /* The end of a path says more than its start. */
    while (screen_text_width(path) > screen->width - screen->column && *path && strchr(path + 1, '/'))
        path = strchr(path + 1, '/') + 1;
    screen_print_fitted(screen, STYLE_FAINT, path);
}

void columns_print_details(Screen *screen, const Analysis *analysis, const Location *location, const Row *row)
{
    if (location)
        print_whereabouts(screen, location);
    screen_end_line(screen);
    if (!row)
        return;
    bool is_inclusive = !row_allocates(row);
    screen_print(screen, STYLE_FAINT, is_inclusive ? "inclusive:" : "self:");
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
        screen_print(screen, STYLE_PLAIN, "%s %s %s", figure ? "," : "",
                     figure_label(figure, row_value(row, figure, is_inclusive)).text,
                     figure == FIGURE_CALLS && row_value(row, FIGURE_CALLS, is_inclusive) == 1 ? "call"
                     : figure == FIGURE_BYTES                                                  ? "in all"
                                              : profile_figure_words(analysis->profile, figure)->column);
    screen_end_line(screen);
    text_facts_print(screen, analysis, row, (FactLayout){FIGURE_CALLS, .is_fitted = true});
}
