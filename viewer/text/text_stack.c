/* Lists a stack's frames, or folds those of libraries. */
#include "viewer/text/text_stack.h"

#include "analyzer/profile/wording.h"
#include "analyzer/symbols/crates.h"

enum { FITTED_LINES = 8 };

static void print_rest(Screen *screen, Style style, const char *text, StackLayout layout)
{
    screen_print_cut(screen, style, text, layout.is_fitted ? screen->width - screen->column : G_MAXINT);
    screen_end_line(screen);
}

static void print_frame(Screen *screen, const Location *location, StackLayout layout)
{
    bool is_own = location->code_class == CODE_OWN;
    screen_pad(screen, layout.indent);
    if (location_has_line(location)) {
        g_autofree char *place = wording_place(location, layout.path_depth);
        screen_print(screen, is_own ? STYLE_PLACE : STYLE_FAINT, "%s  ", place);
    }
    print_rest(screen, is_own ? STYLE_PLAIN : STYLE_FAINT, location->short_function, layout);
}

/* Names each crate or module once. */
static void print_fold(Screen *screen, const Location *const *locations, guint count, StackLayout layout)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++) {
        const Location *location = locations[i];
        g_autofree char *name = crate_is_standard(location) ? g_strdup("std") : wording_crate(location, 0);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    g_autofree char *text = g_strdup_printf("(%u frame%s in %s)", count, count == 1 ? "" : "s", list);
    screen_pad(screen, layout.indent);
    print_rest(screen, STYLE_FAINT, text, layout);
}

void text_stack_print(Screen *screen, const View *view, const Row *row, StackLayout layout)
{
    g_autoptr(GPtrArray) array = g_ptr_array_new();
    StackId root = profile_stack_locations(view->profile, row->stack, array);
    const Location *const *locations = (const Location *const *)array->pdata;
    bool folds = view->selection.has_own_frames;
    /* A short listing starts at the one library frame that the own line called. */
    guint next = 0;
    if (layout.is_fitted && !folds && g_ptr_array_find(array, row->location, &next) && next)
        next--;
    for (guint lines = 0; next < array->len && (!layout.is_fitted || lines < FITTED_LINES); lines++) {
        guint folded = 0;
        while (folds && next + folded < array->len &&
               !selection_is_own_frame(locations[next + folded], row->location))
            folded++;
        if (folded)
            print_fold(screen, locations + next, folded, layout);
        else
            print_frame(screen, locations[next], layout);
        next += MAX(folded, 1);
    }
    if (next == array->len && root != STACK_CUT)
        return;
    screen_pad(screen, layout.indent);
    if (next < array->len)
        screen_print_line(screen, STYLE_FAINT, "%u more frames: --top N shows them", array->len - next);
    else
        screen_print_line(screen, STYLE_WARNING,
                          "the stack was cut here: it is deeper than the recorder keeps");
}
