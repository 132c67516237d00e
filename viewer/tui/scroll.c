/* The keys that move, which are the same in every view. */
#include "viewer/tui/scroll.h"

void scroll_press(Scroll *scroll, Key key)
{
    int pages = (key == PRESS_PAGE_DOWN || key == ' ') - (key == PRESS_PAGE_UP || key == 'b');
    scroll->top += pages * scroll->height;
    scroll->cursor += pages * scroll->height;
    if (key == PRESS_UP || key == 'k')
        scroll->cursor--;
    else if (key == PRESS_DOWN || key == 'j')
        scroll->cursor++;
    else if (key == PRESS_HOME || key == 'g')
        scroll->cursor = 0;
    else if (key == PRESS_END || key == 'G')
        scroll->cursor = G_MAXINT / 2;
}

int scroll_fit(Scroll *scroll, int count, int height)
{
    scroll->height = MAX(height, 1);
    scroll->cursor = CLAMP(scroll->cursor, 0, MAX(count - 1, 0));
    scroll->top = CLAMP(scroll->top, scroll->cursor - scroll->height + 1, scroll->cursor);
    scroll->top = CLAMP(scroll->top, 0, MAX(count - scroll->height, 0));
    return MIN(count, scroll->top + height);
}
