/* Puts the screen together, and hands each key to the pane that is in front. */
#include "viewer/tui/browser.h"

#include "analyzer/base/units.h"
#include "viewer/text/text.h"
#include "viewer/tui/feed.h"
#include "viewer/tui/help.h"
#include "viewer/tui/holder_pane.h"
#include "viewer/tui/list_pane.h"
#include "viewer/tui/source_pane.h"

#include <signal.h>

enum { DETAILS_HEIGHT = 4, MIN_HEIGHT_FOR_DETAILS = 20, MIN_HEIGHT_FOR_MEMORY = 30, CONTROL_U = 21 };

typedef enum { PAGE_NONE, PAGE_HELP, PAGE_REPORT } Page;

typedef struct {
    Analysis *analysis;
    Feed feed;
    Screen screen;
    Outline outline;
    HolderPane *holders; /* in front of the list, if not NULL */
    SourcePane *source;  /* likewise, of both */
    GString *source_search;
    Page page; /* in front of all */
    Scroll page_scroll;
    GString *typed;      /* the search that is being typed, or NULL */
    const char *message; /* shown until the next key */
} Browser;

/* A page has no cursor: it stands for the first line shown. A page's length is known once it is printed. */
static void draw_page(Screen *screen, Browser *browser, int height)
{
    Scroll *scroll = &browser->page_scroll;
    int first = scroll->cursor;
    display_go_to_line(screen, -first);
    if (browser->page == PAGE_HELP)
        help_print(screen);
    else
        text_report_print(screen, browser->analysis, (Ranking){.sort = FIGURE_NONE, .top = TOP_TO_FIT});
    scroll_fit(scroll, screen->line_count - height + 1, height);
    if (scroll->cursor != first)
        draw_page(screen, browser, height);
}

/* These two are of the pane that is in front, and may give NULL. */
static const Row *current_row(const Browser *browser)
{
    if (browser->source)
        return browser->source->rows[browser->source->scroll.cursor];
    if (browser->holders) {
        const HolderStep *step = holder_pane_current(browser->holders);
        return step && step->row != ROW_NONE ? &browser->analysis->view->lines[step->row] : NULL;
    }
    return outline_current(&browser->outline) ? outline_current(&browser->outline)->row : NULL;
}

static const Location *current_location(const Browser *browser)
{
    if (browser->source || browser->holders)
        return current_row(browser) ? current_row(browser)->location : NULL;
    return outline_current(&browser->outline) ? outline_current(&browser->outline)->location : NULL;
}

static void draw_details(Screen *screen, const Browser *browser)
{
    while (screen->column < screen->width)
        screen_print(screen, STYLE_FAINT, screen->has_unicode ? "─" : "-");
    screen_end_line(screen);
    columns_print_details(screen, browser->analysis, current_location(browser), current_row(browser));
}

static void draw_panes(Screen *screen, Browser *browser, int height)
{
    text_summary_print(screen, browser->analysis->view);
    text_verdict_print(screen, browser->analysis, height >= MIN_HEIGHT_FOR_MEMORY);
    int top = MIN(display_line() + 1, height * 2 / 5);
    display_go_to_line(screen, top);
    bool has_details = screen->height >= MIN_HEIGHT_FOR_DETAILS;
    int room = MAX(height - top - 1 - (has_details ? DETAILS_HEIGHT : 0), 1);
    if (browser->source)
        source_pane_draw(screen, browser->source, &browser->outline.columns, room);
    else if (browser->holders)
        holder_pane_draw(screen, browser->holders, room);
    else
        list_pane_draw(screen, &browser->outline, room);
    display_go_to_line(screen, top + 1 + room);
    if (has_details)
        draw_details(screen, browser);
}

static void print_position(Screen *screen, const Browser *browser)
{
    const Outline *outline = &browser->outline;
    const char *state = feed_state(&browser->feed);
    if (state)
        screen_print(screen, STYLE_PLAIN, "[%s] ", state);
    if (browser->page || browser->source || browser->holders)
        return;
    if (outline->search->len)
        screen_print(screen, STYLE_PLAIN, "/%s: %s of ", outline->search->str,
                     label_count(outline->match_count).text);
    screen_print(screen, STYLE_PLAIN, "%s %s%s  ", label_count(outline->row_count).text,
                 group_kind_name(outline->kind), outline->row_count == 1 ? "" : "s");
    guint note_count = browser->analysis->view->warning_count;
    if (note_count)
        screen_print(screen, STYLE_PLAIN, "v %u note%s  ", note_count, note_count == 1 ? "" : "s");
}

static void print_hints(Screen *screen, const Browser *browser)
{
    static const char *const in_page[] = {"q back", "Up and Down scroll", NULL};
    static const char *const in_source[] = {"? help",        "q back", "Tab next figure",
                                            "Enter callers", "/ find", NULL};
    static const char *const in_holders[] = {"? help",   "q lines",   "Enter open",
                                             "a source", "< callers", NULL};
    static const char *const in_list[] = {"? help",      "q quit",    "Enter open", "a source",
                                          "o holders",   "s measure", "/ search",   "i inclusive",
                                          "f functions", "> callees", NULL};
    const char *const *hint = browser->page      ? in_page
                              : browser->source  ? in_source
                              : browser->holders ? in_holders
                                                 : in_list;
    for (; *hint && screen->column + screen_text_width(*hint) <= screen->width; hint++)
        screen_print(screen, STYLE_PLAIN, "%s  ", *hint);
}

static void draw_status(Screen *screen, const Browser *browser)
{
    if (browser->typed) {
        screen_print(screen, STYLE_PLAIN, "/%s_", browser->typed->str);
    } else if (browser->message) {
        screen_print(screen, STYLE_PLAIN, "%s", browser->message);
    } else {
        print_position(screen, browser);
        print_hints(screen, browser);
    }
    display_end_line(screen, true);
}

static void draw(Browser *browser)
{
    Screen *screen = &browser->screen;
    display_begin(screen);
    int height = screen->height - 1;
    if (browser->page)
        draw_page(screen, browser, height);
    else
        draw_panes(screen, browser, height);
    display_go_to_line(screen, height);
    draw_status(screen, browser);
    display_show();
}

static void find_in_source(Browser *browser, int step)
{
    if (browser->source_search->len && !source_pane_find(browser->source, browser->source_search, step))
        browser->message = "No line of this file holds that text.";
}

/* The list narrows as the user types; source is searched on Enter. */
static void press_while_typing(Browser *browser, Key key)
{
    GString *text = browser->typed;
    if (key == PRESS_ESCAPE || key == CONTROL_U)
        g_string_truncate(text, 0);
    else if (key == PRESS_ERASE && text->len)
        g_string_truncate(text, (gsize)(g_utf8_prev_char(text->str + text->len) - text->str));
    else if (key > 0 && g_unichar_isprint((gunichar)key))
        g_string_append_unichar(text, (gunichar)key);
    if (key == PRESS_ENTER || key == PRESS_ESCAPE || key == PRESS_UP || key == PRESS_DOWN)
        browser->typed = NULL;
    if (!browser->source)
        outline_arrange(&browser->outline);
    else if (!browser->typed)
        find_in_source(browser, 1);
}

static void open_source(Browser *browser)
{
    const Location *location = current_location(browser);
    if (!location || !location_has_line(location))
        browser->message = "There is no line information for this; build it with -g, or see --own.";
    else if (!(browser->source = source_pane_new(browser->analysis->view, location)))
        browser->message = "The source file cannot be read; if it has moved, use --source-map OLD=NEW.";
}

/* Goes to the current line in the list, and opens it. */
static void leave_for_row(Browser *browser, Key key)
{
    Outline *outline = &browser->outline;
    const Row *row = current_row(browser);
    if (!row) {
        browser->message = browser->source
                               ? "This line is on no stack that allocates; Tab goes to the next that is."
                               : "This is no line; those beneath a root are.";
        return;
    }
    g_clear_pointer(&browser->source, source_pane_free);
    g_clear_pointer(&browser->holders, holder_pane_free);
    if (outline->kind != GROUP_LINE)
        list_pane_press(outline, 'f');
    if (outline_go_to(outline, row->location))
        browser->message = list_pane_press(outline, key == '>' ? '>' : '<');
}

static void press_in_source(Browser *browser, Key key)
{
    if (key == 'q' || key == 'a' || key == PRESS_ESCAPE || (key == PRESS_LEFT && !browser->source->shift))
        g_clear_pointer(&browser->source, source_pane_free);
    else if (key == 'n' || key == 'N')
        find_in_source(browser, key == 'n' ? 1 : -1);
    else if (key == PRESS_ENTER || key == '<' || key == '>')
        leave_for_row(browser, key);
    else
        source_pane_press(browser->source, &browser->outline.columns, key);
}

static void open_holders(Browser *browser)
{
    const GArray *findings = browser->analysis->diagnosis->findings;
    browser->holders = holder_pane_new(browser->analysis->profile,
                                       findings->len ? &g_array_index(findings, Finding, 0).holder : NULL);
}

static void press_in_holders(Browser *browser, Key key)
{
    if (key == 'q' || key == 'o' || key == PRESS_ESCAPE)
        g_clear_pointer(&browser->holders, holder_pane_free);
    else if (key == 'a')
        open_source(browser);
    else if (key == '<' || key == '>')
        leave_for_row(browser, key);
    else
        holder_pane_press(browser->holders, key);
}

static void press_in_list(Browser *browser, Key key)
{
    if (key == 'a') {
        open_source(browser);
    } else if (key == 'o') {
        open_holders(browser);
    } else if (key == PRESS_ESCAPE) {
        g_string_truncate(browser->outline.search, 0);
        outline_arrange(&browser->outline);
    } else {
        browser->message = list_pane_press(&browser->outline, key);
    }
}

/* A new order starts at its top, unless the user is looking into a row. */
static void change_order(Browser *browser, Key key)
{
    Outline *outline = &browser->outline;
    Columns *columns = &outline->columns;
    if (key == 'i')
        columns->is_inclusive = !columns->is_inclusive;
    else
        columns->figure = key == 's' ? (columns->figure + 1) % MAIN_FIGURE_COUNT : (Figure)(key - '1');
    outline_arrange(outline);
    const Item *item = outline_current(outline);
    if (item && !item->is_open && !item->depth && !browser->source)
        outline->scroll.cursor = 0;
}

static void turn_page(Browser *browser, Page page)
{
    browser->page = browser->page == page ? PAGE_NONE : page;
    browser->page_scroll = (Scroll){0};
}

/* Returns false to quit. */
static bool press(Browser *browser, Key key)
{
    browser->message = NULL;
    if (browser->typed)
        press_while_typing(browser, key);
    else if (key == '?' || key == 'h' || key == PRESS_HELP || key == 'v')
        turn_page(browser, key == 'v' ? PAGE_REPORT : PAGE_HELP);
    else if (key == 'p')
        browser->feed.is_paused = !browser->feed.is_paused;
    else if (browser->page && (key == 'q' || key == PRESS_ESCAPE || key == PRESS_LEFT || key == PRESS_ENTER))
        browser->page = PAGE_NONE;
    else if (browser->page)
        scroll_press(&browser->page_scroll, key);
    else if (browser->holders && !browser->source)
        press_in_holders(browser, key);
    else if (key == 's' || key == 'i' || (key >= '1' && key < '1' + MAIN_FIGURE_COUNT))
        change_order(browser, key);
    else if (key == '/') {
        browser->typed = browser->source ? browser->source_search : browser->outline.search;
        press_while_typing(browser, CONTROL_U);
    } else if (browser->source)
        press_in_source(browser, key);
    else if (key == 'q')
        return false;
    else
        press_in_list(browser, key);
    return true;
}

/* A cursor that rests on the closed first row stays at the top as the order changes. */
static void take_analysis(Browser *browser, Analysis *analysis)
{
    Outline *outline = &browser->outline;
    const Item *item = outline_current(outline);
    bool stays_on_top = !outline->scroll.cursor && !(item && item->is_open) && !browser->source;
    analysis_free(browser->analysis);
    browser->analysis = analysis;
    outline->columns.view = analysis->view;
    outline_reload(outline);
    if (stays_on_top)
        outline->scroll.cursor = 0;
    if (browser->source)
        source_pane_reload(browser->source, analysis->view);
    if (browser->holders)
        holder_pane_reload(browser->holders, analysis->profile);
}

static void interact(Browser *browser)
{
    for (;;) {
        draw(browser);
        Key key = display_read_key(feed_wait_ms(&browser->feed));
        if (key == PRESS_QUIT || (key != PRESS_NOTHING && !press(browser, key)))
            return;
        Analysis *newer = key == PRESS_NOTHING ? feed_work(&browser->feed) : NULL;
        if (newer)
            take_analysis(browser, newer);
    }
}

/* The figure in which the line to blame stands out. Teardown empties the live figures of most verdicts. */
static Figure figure_for_verdict(const Analysis *analysis)
{
    Cause verdict = analysis->diagnosis->verdict;
    return verdict >= CAUSE_HEALTHY || verdict == CAUSE_CHURN || verdict == CAUSE_NON_HEAP ? FIGURE_CALLS
                                                                                           : FIGURE_PEAK;
}

static void start_outline(Outline *outline, const Analysis *analysis, const BrowserOptions *options)
{
    bool is_chosen = options->figure != FIGURE_NONE;
    outline_init(outline, analysis->view, is_chosen ? options->figure : figure_for_verdict(analysis),
                 options->is_inclusive, options->kind);
    const GArray *findings = analysis->diagnosis->findings;
    if (!is_chosen && findings->len && g_array_index(findings, Finding, 0).row != ROW_NONE)
        outline_go_to(outline,
                      profile_line(analysis->profile, g_array_index(findings, Finding, 0).row)->location);
}

bool browser_run(Analysis *analysis, Loader *loader, const BrowserOptions *options, GError **error)
{
    g_autoptr(GString) source_search = g_string_new(NULL);
    Browser browser = {.analysis = analysis,
                       .feed.loader = loader,
                       .screen = options->screen,
                       .source_search = source_search};
    start_outline(&browser.outline, analysis, options);
    if (options->starts_at_holders)
        open_holders(&browser);
    bool is_open = display_open(options->screen.has_colour, error);
    if (is_open)
        interact(&browser);
    int ending_signal = display_close();
    if (ending_signal)
        raise(ending_signal);
    source_pane_free(browser.source);
    holder_pane_free(browser.holders);
    outline_clear(&browser.outline);
    analysis_free(browser.analysis);
    return is_open;
}
