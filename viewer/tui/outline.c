/* Flattens rows and their open branches into items. */
#include "viewer/tui/outline.h"

#include "analyzer/base/hash.h"
#include "viewer/text/text.h"

void outline_init(Outline *outline, const View *view, Figure figure, bool is_inclusive, GroupKind kind)
{
    *outline = (Outline){
        .columns = {view, figure, is_inclusive},
        .direction = TOWARDS_CALLERS,
        .kind = kind,
        .search = g_string_new(NULL),
        .items = g_array_new(FALSE, FALSE, sizeof(Item)),
        .open_paths = g_hash_table_new(NULL, NULL),
    };
    outline_reload(outline);
}

void outline_clear(Outline *outline)
{
    g_string_free(outline->search, TRUE);
    g_array_unref(outline->items);
    g_hash_table_unref(outline->open_paths);
    call_tree_free(outline->tree);
}

static const Item *item_at(const Outline *outline, int index)
{
    return &g_array_index(outline->items, Item, index);
}

const Item *outline_current(const Outline *outline)
{
    return outline->items->len ? item_at(outline, outline->scroll.cursor) : NULL;
}

static uint64_t extend_path(const Outline *outline, uint64_t path, const Location *location)
{
    RowKey key = row_key(outline->kind, location);
    const uint64_t parts[] = {(uintptr_t)key.file, (uintptr_t)key.function, key.line, key.module};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        path = hash_number((path ^ path >> 32) + parts[i]);
    return path;
}

bool search_matches(const GString *search, const char *text)
{
    if (!text)
        return false;
    if (g_str_is_ascii(search->str) || !g_utf8_validate(text, -1, NULL))
        return strcasestr(text, search->str);
    g_autofree char *folded_text = g_utf8_casefold(text, -1);
    g_autofree char *folded_search = g_utf8_casefold(search->str, -1);
    return strstr(folded_text, folded_search);
}

static bool passes_search(const Outline *outline, const Location *location)
{
    const Profile *profile = outline->columns.view->profile;
    if (!outline->search->len || !location)
        return !outline->search->len;
    g_autofree char *place = location->file ? g_strdup_printf("%s:%u", location->file, location->line)
                                            : g_strdup(location->module_path);
    return search_matches(outline->search, place) || search_matches(outline->search, location->function) ||
           (outline->kind == GROUP_LINE &&
            search_matches(outline->search, profile_source_text(profile, location)));
}

static GPtrArray *rank_branches(Outline *outline, CallNode *node)
{
    call_tree_open(outline->tree, node);
    return call_node_rank_branches(node, outline->columns.figure, true);
}

/* Adds the items in `pending`, the last first, each followed by its open branches. */
static void add_items(Outline *outline, GArray *pending)
{
    while (pending->len) {
        Item item = g_array_index(pending, Item, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        item.is_open = g_hash_table_contains(outline->open_paths, GSIZE_TO_POINTER(item.path));
        if (item.is_open && !item.node)
            item.node = call_tree_row_root(outline->tree, item.row);
        g_autoptr(GPtrArray) branches = item.is_open ? rank_branches(outline, item.node) : NULL;
        item.is_leaf = branches && !branches->len;
        g_array_append_val(outline->items, item);
        for (guint i = branches ? branches->len : 0; i-- > 0;) {
            CallNode *node = g_ptr_array_index(branches, i);
            Item branch = {.location = node->frame->location,
                           .row = node->frame->row,
                           .figures = node->figures,
                           .node = node,
                           .path = extend_path(outline, item.path, node->frame->location),
                           .depth = item.depth + 1,
                           .indent = item.indent + (!item.depth || branches->len > 1 || item.has_siblings),
                           .has_siblings = branches->len > 1};
            g_array_append_val(pending, branch);
        }
    }
}

static bool move_to_path(Outline *outline, uint64_t path)
{
    for (guint i = 0; i < outline->items->len; i++) {
        if (item_at(outline, (int)i)->path == path) {
            outline->scroll.cursor = (int)i;
            return true;
        }
    }
    return false;
}

/* The paths of the current item and of its row. The items may point into a view that is gone. */
static void find_cursor(const Outline *outline, uint64_t paths[2])
{
    int index = outline->scroll.cursor;
    paths[0] = outline->items->len ? item_at(outline, index)->path : 0;
    while (index > 0 && item_at(outline, index)->depth)
        index--;
    paths[1] = outline->items->len ? item_at(outline, index)->path : 0;
}

void outline_arrange(Outline *outline)
{
    uint64_t paths[2];
    find_cursor(outline, paths);
    const Columns *columns = &outline->columns;
    Ranking ranking = {.sort = columns->figure, .is_inclusive = columns->is_inclusive, .has_callers = true};
    g_autoptr(GPtrArray) rows = view_rank_rows(columns->view, outline->kind, &ranking, &outline->row_count);
    outline->path_depth = text_path_depth(rows);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Item));
    for (guint i = rows->len; i-- > 0;) {
        const Row *row = g_ptr_array_index(rows, i);
        Item item = {.location = row->location,
                     .row = row,
                     .figures = row->inclusive,
                     .path = extend_path(outline, 1, row->location)};
        if (passes_search(outline, row->location))
            g_array_append_val(pending, item);
    }
    outline->match_count = pending->len;
    g_array_set_size(outline->items, 0);
    add_items(outline, pending);
    if (!move_to_path(outline, paths[0]) && !move_to_path(outline, paths[1]))
        outline->scroll.cursor = 0;
}

void outline_reload(Outline *outline)
{
    call_tree_free(outline->tree);
    TreeStyle style = {outline->direction, outline->with_libraries ? SHOW_ALL : SHOW_ROWS,
                       .identity = outline->kind == GROUP_LINE ? SAME_LINE_ROW : SAME_FUNCTION_ROW};
    outline->tree = call_tree_new(outline->columns.view, style, NULL);
    outline_arrange(outline);
}

void outline_open(Outline *outline, bool follows_greatest)
{
    const Item *item = outline_current(outline);
    if (!item)
        return;
    uint64_t path = item->path;
    CallNode *node = item->node ? item->node : call_tree_row_root(outline->tree, item->row);
    for (int depth = 0; depth < OUTLINE_LEVELS_AT_ONCE; depth++) {
        g_hash_table_add(outline->open_paths, GSIZE_TO_POINTER(path));
        g_autoptr(GPtrArray) branches = rank_branches(outline, node);
        if (!branches->len || (branches->len > 1 && !follows_greatest))
            break;
        node = g_ptr_array_index(branches, 0);
        path = extend_path(outline, path, node->frame->location);
    }
    outline_arrange(outline);
}

void outline_close(Outline *outline)
{
    const Item *item = outline_current(outline);
    if (item && item->is_open && !(item->is_leaf && item->depth)) {
        g_hash_table_remove(outline->open_paths, GSIZE_TO_POINTER(item->path));
        outline_arrange(outline);
    } else if (item && item->depth) {
        while (outline_current(outline)->depth >= item->depth)
            outline->scroll.cursor--;
    }
}

void outline_close_all(Outline *outline)
{
    g_hash_table_remove_all(outline->open_paths);
    outline_reload(outline);
}

bool outline_go_to(Outline *outline, const Location *location)
{
    if (!passes_search(outline, location)) {
        g_string_truncate(outline->search, 0);
        outline_arrange(outline);
    }
    return move_to_path(outline, extend_path(outline, 1, location));
}
