/* Flattens the open steps into lines, the largest first and what is lost last. */
#include "viewer/tui/holder_pane.h"

#include "analyzer/base/hash.h"
#include "analyzer/base/units.h"
#include "analyzer/profile/holder_wording.h"
#include "analyzer/profile/wording.h"
#include "viewer/text/text.h"

enum { BYTES_WIDTH = 9, SHARE_WIDTH = 5, BLOCKS_WIDTH = 11, NARROW_SCREEN = 70, TOTAL_PER_OPEN_STEP = 20 };

typedef struct {
    const HolderStep *step;
    uint64_t path; /* a hash of the steps from its root to here */
    int depth;
    bool is_open;
    bool is_leaf;
} Item;

/* By step, plus one; the roots are the children of 0. The smallest child comes first. */
typedef struct {
    uint32_t first_child;
    uint32_t next_sibling;
} Links;

static const Item *item_at(const HolderPane *pane, int index)
{
    return &g_array_index(pane->items, Item, index);
}

static uint64_t extend_path(uint64_t path, RootKind root, const char *name, RowId row)
{
    const uint64_t parts[] = {root, name ? g_str_hash(name) : 0, row};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        path = hash_number((path ^ path >> 32) + parts[i] + 1);
    return path;
}

static Links *link_steps(const HolderTree *tree)
{
    Links *links = g_new0(Links, tree->steps->len + 1);
    g_autoptr(GArray) ranked = holder_tree_rank(tree, SIZE_MAX);
    for (int is_lost = 0; is_lost <= 1; is_lost++) {
        for (guint i = 0; i < ranked->len; i++) {
            uint32_t number = g_array_index(ranked, uint32_t, i);
            const HolderStep *step = holder_tree_step(tree, number);
            Links *parent = &links[step->parent == HOLDER_STEP_NONE ? 0 : step->parent + 1];
            if (root_is_lost(step->root) != is_lost)
                continue;
            links[number + 1].next_sibling = parent->first_child;
            parent->first_child = number + 1;
        }
    }
    return links;
}

static void push_children(const HolderPane *pane, const Links *links, uint32_t first, const Item *parent,
                          GArray *pending)
{
    for (uint32_t child = first; child; child = links[child].next_sibling) {
        const HolderStep *step = holder_tree_step(pane->profile->holders, child - 1);
        Item item = {step, extend_path(parent->path, step->root, step->name, step->row), parent->depth + 1,
                     .is_leaf = !links[child].first_child};
        bool starts_open = step->retained_bytes > pane->total_bytes / TOTAL_PER_OPEN_STEP;
        item.is_open =
            !item.is_leaf && starts_open != g_hash_table_contains(pane->toggled, GSIZE_TO_POINTER(item.path));
        g_array_append_val(pending, item);
    }
}

static bool move_to_path(HolderPane *pane, uint64_t path)
{
    for (int i = 0; i < (int)pane->items->len; i++) {
        if (item_at(pane, i)->path == path) {
            pane->scroll.cursor = i;
            return true;
        }
    }
    return false;
}

static void list_items(HolderPane *pane, const HolderTree *tree)
{
    g_autofree Links *links = link_steps(tree);
    pane->total_bytes = 0;
    for (uint32_t root = links[0].first_child; root; root = links[root].next_sibling)
        pane->total_bytes += holder_tree_step(tree, root - 1)->retained_bytes;
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Item));
    push_children(pane, links, links[0].first_child, &(Item){.depth = -1}, pending);
    while (pending->len) {
        Item item = g_array_index(pending, Item, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        g_array_append_val(pane->items, item);
        if (item.is_open)
            push_children(pane, links, links[item.step - holder_tree_step(tree, 0) + 1].first_child, &item,
                          pending);
    }
}

void holder_pane_reload(HolderPane *pane, const Profile *profile)
{
    uint64_t path = pane->items->len ? item_at(pane, pane->scroll.cursor)->path : 0;
    pane->profile = profile;
    g_array_set_size(pane->items, 0);
    if (profile->holders)
        list_items(pane, profile->holders);
    if (!move_to_path(pane, path))
        pane->scroll.cursor = 0;
}

static void toggle(HolderPane *pane)
{
    void *key = GSIZE_TO_POINTER(item_at(pane, pane->scroll.cursor)->path);
    if (!g_hash_table_remove(pane->toggled, key))
        g_hash_table_add(pane->toggled, key);
    holder_pane_reload(pane, pane->profile);
}

static void open_holder(HolderPane *pane, const Holder *holder)
{
    uint64_t path = extend_path(0, holder->root, holder->name, ROW_NONE);
    for (uint32_t i = 0; move_to_path(pane, path) && i < holder->step_count; i++) {
        holder_pane_press(pane, PRESS_RIGHT);
        path = extend_path(path, holder->root, holder->path[i].name, holder->path[i].row);
    }
}

HolderPane *holder_pane_new(const Profile *profile, const Holder *wanted)
{
    HolderPane *pane = g_new(HolderPane, 1);
    *pane = (HolderPane){.items = g_array_new(FALSE, FALSE, sizeof(Item)),
                         .toggled = g_hash_table_new(NULL, NULL)};
    holder_pane_reload(pane, profile);
    if (wanted && wanted->step_count)
        open_holder(pane, wanted);
    return pane;
}

void holder_pane_free(HolderPane *pane)
{
    if (!pane)
        return;
    g_array_unref(pane->items);
    g_hash_table_unref(pane->toggled);
    g_free(pane);
}

const HolderStep *holder_pane_current(const HolderPane *pane)
{
    return pane->items->len ? item_at(pane, pane->scroll.cursor)->step : NULL;
}

static void print_item(Screen *screen, const HolderPane *pane, const Item *item)
{
    const HolderStep *step = item->step;
    screen_print(screen, step->retained_bytes >= pane->total_bytes / 10 ? STYLE_STRONG : STYLE_PLAIN,
                 "%*s%*s", BYTES_WIDTH, label_bytes(step->retained_bytes).text, SHARE_WIDTH,
                 label_share(step->retained_bytes, pane->total_bytes).text);
    if (screen->width >= NARROW_SCREEN)
        screen_print(screen, STYLE_PLAIN, "%*s", BLOCKS_WIDTH, label_count(step->retained_blocks).text);
    screen_pad(screen, screen->column + 2 + MIN(item->depth * 2, (screen->width - screen->column) / 3));
    screen_print(screen, STYLE_FAINT, "%c ", item->is_leaf ? ' ' : item->is_open ? '-' : '+');
    if (!item->depth) {
        g_autofree char *root = holder_root_wording(step->root, step->name);
        screen_print_fitted(screen, root_is_lost(step->root) ? STYLE_HOT : STYLE_STRONG, root);
        return;
    }
    g_autofree char *field = step->name ? g_strconcat(".", step->name, " ", NULL) : g_strdup("");
    g_autofree char *place = wording_place(step->location, 0);
    g_autofree char *context = text_place_context(pane->profile, step->location, GROUP_LINE);
    screen_print_cut(screen, STYLE_PLAIN, field, (screen->width - screen->column) / 2);
    screen_print_fitted(screen, STYLE_PLACE, place);
    if (step->closes_cycle)
        screen_print_fitted(screen, STYLE_HOT, " (points back)");
    screen_print_aside(screen, STYLE_PLAIN, context);
}

static void print_headings(Screen *screen, const Profile *profile)
{
    screen_print(screen, STYLE_FAINT, "%*s%*s    holder", BYTES_WIDTH + SHARE_WIDTH,
                 figure_words(FIGURE_RETAINED)->column, screen->width >= NARROW_SCREEN ? BLOCKS_WIDTH : 0,
                 screen->width >= NARROW_SCREEN ? "blocks" : "");
    if (profile->holders && profile->process_count > 1)
        screen_print(screen, STYLE_FAINT, ", summed over the processes");
    else if (profile->holders)
        screen_print(screen, STYLE_FAINT, ", at %s",
                     label_duration(profile_lead(profile)->scans.time_ns).text);
    screen_end_line(screen);
}

void holder_pane_draw(Screen *screen, HolderPane *pane, int height)
{
    Scroll *scroll = &pane->scroll;
    print_headings(screen, pane->profile);
    int end = scroll_fit(scroll, (int)pane->items->len, height);
    for (int i = scroll->top; i < end; i++) {
        print_item(screen, pane, item_at(pane, i));
        display_end_line(screen, i == scroll->cursor);
    }
    if (!pane->profile->holders)
        text_missing_scan_print(screen, pane->profile);
    else if (!pane->items->len)
        screen_print_wrapped(screen, STYLE_WARNING, "The scan found no live block.");
}

void holder_pane_press(HolderPane *pane, Key key)
{
    if (!pane->items->len)
        return;
    Item item = *item_at(pane, pane->scroll.cursor);
    bool closes = key == PRESS_LEFT || key == '-';
    if (key == PRESS_ENTER || key == '+' || (key == PRESS_RIGHT && !item.is_open) || (closes && item.is_open))
        toggle(pane);
    else if (closes)
        while (item.depth && item_at(pane, pane->scroll.cursor)->depth >= item.depth)
            pane->scroll.cursor--;
    else
        scroll_press(&pane->scroll, key);
}
