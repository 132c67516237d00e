/* The keys that move, which are the same in every view. */
#include "viewer/tui/scroll.h"

bool scroll_press(Scroll *scroll, Key key)
{
    int page = key == PRESS_PAGE_UP || key == 'b' ? -scroll->height : scroll->height;
    switch (key) {
    case PRESS_UP:
    case 'k':
        scroll->cursor--;
        return true;
    case PRESS_DOWN:
    case 'j':
        scroll->cursor++;
        return true;
    case PRESS_PAGE_UP:
    case 'b':
    case PRESS_PAGE_DOWN:
    case ' ':
        scroll->cursor += page;
        scroll->top += page;
        return true;
    case PRESS_HOME:
    case 'g':
        scroll->cursor = 0;
        return true;
    case PRESS_END:
    case 'G':
        scroll->cursor = G_MAXINT / 2;
        return true;
    default:
        return false;
    }
}

void scroll_fit(Scroll *scroll, int count, int height)
{
    scroll->height = MAX(height, 1);
    scroll->cursor = CLAMP(scroll->cursor, 0, MAX(count - 1, 0));
    scroll->top = CLAMP(scroll->top, scroll->cursor - scroll->height + 1, scroll->cursor);
    scroll->top = CLAMP(scroll->top, 0, MAX(count - scroll->height, 0));
}
