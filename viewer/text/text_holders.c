/* The text report's table under --by holder. Each holder takes its path, and then the source of each step. */
#include "analyzer/base/units.h"
#include "analyzer/profile/holder_wording.h"
#include "analyzer/profile/time_of_day.h"
#include "analyzer/profile/wording.h"
#include "viewer/text/text.h"

enum {
    BYTES_WIDTH = 8,
    BLOCKS_WIDTH = 10,
    INDENT = BYTES_WIDTH + BLOCKS_WIDTH + 3,
    LEAST_FITTED = 3,
    LINES_AFTER = 3
};

void text_missing_scan_print(Screen *screen, const Profile *profile)
{
    g_autofree char *reason = wording_missing_scan(profile, profile_lead(profile));
    g_autofree char *text =
        g_strdup_printf("Holders, and lost, unused and duplicate bytes, are unknown: %s.", reason);
    screen_print_wrapped(screen, STYLE_WARNING, text);
    screen_end_line(screen);
}

static void print_holder(Screen *screen, const Profile *profile, const Holder *holder)
{
    g_autofree char *root = holder_root_wording(holder->root, holder->name);
    screen_print(screen, STYLE_STRONG, "%*s", BYTES_WIDTH, label_bytes(holder->retained_bytes).text);
    screen_print(screen, STYLE_PLAIN, " %*s  ", BLOCKS_WIDTH, label_count(holder->blocks).text);
    screen_print_hanging(screen, root_is_lost(holder->root) ? STYLE_HOT : STYLE_STRONG, root, INDENT);
    for (uint32_t i = 0; i < holder->step_count; i++) {
        const HolderStep *step = &holder->path[i];
        g_autofree char *place = wording_place(step->location, 0);
        g_autofree char *context = text_place_context(profile, step->location, GROUP_LINE);
        screen_pad(screen, INDENT + 2);
        screen_print(screen, STYLE_PLAIN, "%s%s%s%s ", step->name ? "." : "", step->name ?: "",
                     step->name ? " " : "", screen->has_unicode ? "→" : "->");
        screen_print_fitted(screen, STYLE_PLACE, place);
        screen_print_aside(screen, STYLE_PLAIN, context);
        screen_end_line(screen);
    }
}

void text_holders_print(Screen *screen, const Profile *profile, size_t top)
{
    g_autoptr(GArray) holders = holder_tree_list(profile->holders);
    screen_print(screen, STYLE_FAINT, "%*s %*s  holder", BYTES_WIDTH, "retained", BLOCKS_WIDTH, "blocks");
    if (profile->process_count == 1)
        screen_print(screen, STYLE_FAINT, ", at %s",
                     time_of_day_moment(profile, profile_lead(profile)->scans.time_ns).text);
    screen_print_line(screen, STYLE_FAINT, "%s",
                      profile->process_count > 1 ? ", summed over the processes" : "");
    guint shown = 0;
    for (; shown < holders->len && (!top || shown < top); shown++) {
        const Holder *holder = &g_array_index(holders, Holder, shown);
        if (top == TOP_TO_FIT && shown >= LEAST_FITTED &&
            screen->line_count + (int)holder->step_count + LINES_AFTER > screen->height)
            break;
        print_holder(screen, profile, holder);
    }
    if (shown < holders->len)
        screen_print_line(screen, STYLE_FAINT, "%u of %s holders. More: --top N", shown,
                          label_count(holders->len).text);
}
