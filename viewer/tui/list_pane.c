/* The list's lines and keys. */
#include "viewer/tui/list_pane.h"

#include "analyzer/profile/wording.h"
#include "viewer/text/text.h"

static void print_item(Screen *screen, const Outline *outline, const Item *item)
{
    const Profile *profile = outline->columns.view->profile;
    columns_print(screen, &outline->columns, item->figures, item->depth ? NULL : item->row);
    screen_pad(screen, screen->column + MIN(item->indent * 2, (screen->width - screen->column) / 2));
    screen_print(screen, STYLE_FAINT, "%c ", item->is_leaf ? ' ' : item->is_open ? '-' : '+');
    if (item->depth)
        screen_print(screen, STYLE_FAINT, outline->direction == TOWARDS_CALLERS ? "< " : "> ");
    Row named = {.kind = outline->kind, .location = item->location};
    g_autofree char *name = wording_row_name(profile, &named, outline->path_depth);
    screen_print_fitted(screen, item->row ? STYLE_PLACE : STYLE_FAINT, name);
    g_autofree char *context = !item->row && outline->kind == GROUP_LINE && location_has_line(item->location)
                                   ? g_strdup(item->location->short_function)
                                   : text_place_context(profile, item->location, outline->kind);
    screen_print_aside(screen, item->row ? STYLE_PLAIN : STYLE_FAINT, context);
}

static const char *describe_absence(const Outline *outline)
{
    const Profile *profile = outline->columns.view->profile;
    if (outline->row_count)
        return "Nothing matches the search; Esc clears it.";
    return profile->totals.calls ? "No allocation passes --filter or --focus."
                                 : "No allocation was recorded.";
}

void list_pane_draw(Screen *screen, Outline *outline, int height)
{
    Scroll *scroll = &outline->scroll;
    columns_print_headings(screen, &outline->columns);
    screen_print_line(screen, STYLE_FAINT, "  %s, with %s%s", group_kind_name(outline->kind),
                      outline->direction == TOWARDS_CALLERS ? "< callers" : "> callees",
                      outline->with_libraries ? " in libraries too" : "");
    int end = scroll_fit(scroll, (int)outline->items->len, height);
    for (int i = scroll->top; i < end; i++) {
        print_item(screen, outline, &g_array_index(outline->items, Item, i));
        display_end_line(screen, i == scroll->cursor);
    }
    if (!outline->items->len)
        screen_print_wrapped(screen, STYLE_WARNING, describe_absence(outline));
}

static const char *open_current(Outline *outline, bool follows_greatest)
{
    outline_open(outline, follows_greatest);
    const Item *item = outline_current(outline);
    if (!item || !item->is_leaf)
        return NULL;
    if (outline->direction == TOWARDS_CALLERS)
        return outline->with_libraries ? "Its stacks have no further caller."
                                       : "None of your code calls this; l shows library frames.";
    return outline->with_libraries ? "It calls the allocator itself."
                                   : "It calls none of your code that allocates; l shows library frames.";
}

/* The item becomes the root of a tree in the given direction. */
static const char *turn(Outline *outline, CallDirection direction)
{
    const Item *item = outline_current(outline);
    if (item && item->row)
        outline_go_to(outline, item->location);
    outline->direction = direction;
    outline_close_all(outline);
    return open_current(outline, false);
}

static void switch_kind(Outline *outline)
{
    const Item *item = outline_current(outline);
    const Location *location = item && item->row ? item->location : NULL;
    outline->kind = outline->kind == GROUP_LINE ? GROUP_FUNCTION : GROUP_LINE;
    outline_close_all(outline);
    if (location)
        outline_go_to(outline, location);
}

static const char *toggle_libraries(Outline *outline)
{
    outline->with_libraries = !outline->with_libraries;
    outline_reload(outline);
    const Item *item = outline_current(outline);
    return item && item->is_open ? open_current(outline, false) : NULL;
}

const char *list_pane_press(Outline *outline, Key key)
{
    const Item *item = outline_current(outline);
    switch (key) {
    case PRESS_ENTER:
    case '+':
    case 'e':
        if (!item || !item->is_open || item->is_leaf)
            return open_current(outline, false);
        outline_close(outline);
        return NULL;
    case PRESS_RIGHT:
    case 'E':
        return open_current(outline, key == 'E');
    case PRESS_LEFT:
    case '-':
        outline_close(outline);
        return NULL;
    case 'C':
        outline_close_all(outline);
        return NULL;
    case '<':
    case '>':
        return turn(outline, key == '<' ? TOWARDS_CALLERS : TOWARDS_CALLEES);
    case 'f':
        switch_kind(outline);
        return NULL;
    case 'l':
        return toggle_libraries(outline);
    default:
        scroll_press(&outline->scroll, key);
        return NULL;
    }
}
