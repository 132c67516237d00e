/* ncurses itself follows resizes and Ctrl-Z. The signals that end a program are turned into a key. */
#include "viewer/tui/display.h"

#include "analyzer/base/error.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

enum {
    ESCAPE_DELAY_MS = 100,
    LONGEST_WAIT_MS = 500, /* a signal that comes just before a wait is noticed after it */
    CONTROL_L = 12,
    DELETE = 127,
};

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static struct sigaction former_actions[G_N_ELEMENTS(ending_signals)];
static volatile sig_atomic_t ending_signal;
static SCREEN *terminal;
static attr_t attributes[STYLE_WARNING + 1];
static int y, x; /* where the next character goes, be that outside the window */

static void note_signal(int number)
{
    ending_signal = number;
}

static void catch_signals(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        sigaction(ending_signals[i], NULL, &former_actions[i]);
        if (former_actions[i].sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
}

static attr_t colour_attribute(Style style, short colour)
{
    init_pair((short)style, colour, -1);
    return COLOR_PAIR(style);
}

static void choose_attributes(bool has_colour)
{
    attributes[STYLE_STRONG] = attributes[STYLE_HOT] = A_BOLD;
    attributes[STYLE_FAINT] = A_DIM;
    if (!has_colour || !has_colors() || start_color() == ERR || use_default_colors() == ERR)
        return;
    attributes[STYLE_PLACE] = colour_attribute(STYLE_PLACE, COLOR_CYAN);
    attributes[STYLE_HOT] |= colour_attribute(STYLE_HOT, COLOR_RED);
    attributes[STYLE_WARNING] = colour_attribute(STYLE_WARNING, COLOR_YELLOW);
}

static void restore_terminal(void)
{
    if (terminal) {
        endwin();
        g_clear_pointer(&terminal, delscreen);
    }
}

bool display_open(bool has_colour, GError **error)
{
    /* Before ncurses starts, so that it puts in no handlers of its own for these. */
    catch_signals();
    atexit(restore_terminal);
    /* The window's real size outranks LINES and COLUMNS, which go stale when it is resized. */
    g_unsetenv("LINES");
    g_unsetenv("COLUMNS");
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal || !tigetstr("cup")) {
        display_close();
        const char *name = g_getenv("TERM");
        return FAIL(error, USAGE,
                    "TERM='%s' names no full-screen terminal that is known here; try TERM=xterm, or use "
                    "'heapprof report'",
                    name ? name : "");
    }
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    choose_attributes(has_colour);
    return true;
}

int display_close(void)
{
    restore_terminal();
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        sigaction(ending_signals[i], &former_actions[i], NULL);
    return ending_signal;
}

static void put_character(Style style, gunichar shown)
{
    if (shown == '\n') {
        y++;
        x = 0;
        return;
    }
    wchar_t character = wcwidth((wchar_t)shown) < 0 ? L'?' : (wchar_t)shown;
    attrset(attributes[style]);
    if (x + wcwidth(character) <= COLS)
        mvaddnwstr(y, x, &character, 1);
    x += wcwidth(character);
}

void display_begin(Screen *screen)
{
    getmaxyx(stdscr, screen->height, screen->width);
    screen->sink = put_character;
    display_go_to_line(screen, 0);
}

int display_line(void)
{
    return y;
}

void display_go_to_line(Screen *screen, int line)
{
    y = line;
    x = screen->column = screen->line_count = 0;
    if (move(MAX(y, 0), 0) != ERR)
        clrtobot();
}

void display_end_line(Screen *screen, bool is_bar)
{
    if (is_bar)
        mvchgat(y, 0, -1, A_REVERSE, 0, NULL);
    screen_end_line(screen);
}

void display_show(void)
{
    refresh();
}

static Key key_of_code(wint_t code)
{
    static const struct {
        wint_t code;
        Key key;
    } keys[] = {
        {KEY_UP, PRESS_UP},       {KEY_DOWN, PRESS_DOWN},     {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT}, {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},   {KEY_END, PRESS_END},       {KEY_BTAB, PRESS_BACK_TAB},
        {KEY_F(1), PRESS_HELP},   {KEY_ENTER, PRESS_ENTER},   {KEY_BACKSPACE, PRESS_ERASE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return PRESS_NOTHING;
}

Key display_read_key(int timeout_ms)
{
    wint_t code = 0;
    int status = get_wch(&code);
    if (status == ERR && !ending_signal) {
        struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
        if (poll(&input, 1, MIN(timeout_ms, LONGEST_WAIT_MS)) > 0 && input.revents & ~POLLIN)
            return PRESS_QUIT;
        status = get_wch(&code);
    }
    if (ending_signal)
        return PRESS_QUIT;
    if (status != OK)
        return status == KEY_CODE_YES ? key_of_code(code) : PRESS_NOTHING;
    if (code == CONTROL_L)
        clearok(curscr, TRUE);
    return code == DELETE || code == '\b' ? PRESS_ERASE : (Key)code;
}
