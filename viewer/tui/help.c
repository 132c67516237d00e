/* The keys, worded to fit an 80 by 24 terminal. */
#include "viewer/tui/help.h"

enum { KEYS_WIDTH = 16 };

/* An entry with no keys is a heading. */
static const struct {
    const char *keys;
    const char *action;
} entries[] = {
    {NULL, "Self is what a line allocates itself. Inclusive adds the code that it calls."},
    {"Up Down j k", "move; also PgUp, PgDn, Space, b, Home, End, g and G"},
    {"1 2 3 4  s", "measure calls, bytes, bytes at the peak or live bytes; the next"},
    {"i", "sort by inclusive or by self"},
    {"/", "search places, functions and source text; Esc clears"},
    {"v", "the whole report: findings, advice, processes and notes"},
    {"p", "pause or resume following a running program"},
    {"q  Esc", "go back; q in the list quits"},
    {NULL, "In the list"},
    {"Enter + Right", "open or close the callers or callees; Left closes"},
    {"<  >", "start from this place, and show its callers or its callees"},
    {"E  C", "open the greatest path from here; close everything"},
    {"l", "show or hide library frames among callers and callees"},
    {"f", "list functions or lines"},
    {"a", "annotated source"},
    {"o", "who holds the live blocks; Enter, a and < work there too"},
    {NULL, "In annotated source"},
    {"Tab Shift-Tab", "the next or the previous line that has figures"},
    {"H", "the line with the greatest figure"},
    {"/  n  N", "find text; the next or the previous match"},
    {"Enter  <  >", "this line's callers or callees, in the list"},
    {"Left Right", "scroll sideways"},
};

void help_print(Screen *screen)
{
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        if (entries[i].keys)
            screen_print(screen, STYLE_PLACE, " %-*s", KEYS_WIDTH - 1, entries[i].keys);
        screen_print_wrapped(screen, entries[i].keys ? STYLE_PLAIN : STYLE_STRONG, entries[i].action);
    }
}
