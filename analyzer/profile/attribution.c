/* Gives each stack its line and its group. */
#include "analyzer/profile/attribution.h"

#include "analyzer/symbols/own_line.h"
#include "analyzer/symbols/stack_search.h"

struct Attribution {
    Profile *profile;
    GHashTable *rows; /* RowKey to RowId */
    StackSearch focus;
    IdMap stack_rows;
};

guint row_key_hash(const void *data)
{
    const RowKey *key = data;
    return (guint)(block_hash((uintptr_t)key->file + 31 * (uintptr_t)key->function +
                              ((uint64_t)key->line << 32) + key->module) >>
                   32);
}

gboolean row_key_equal(const void *first, const void *second)
{
    const RowKey *a = first;
    const RowKey *b = second;
    return a->kind == b->kind && a->line == b->line && a->module == b->module && a->file == b->file &&
           a->function == b->function;
}

static bool mentions(const Location *location, const char *text)
{
    if (strstr(location->function, text))
        return true;
    if (!location->file)
        return strstr(location->module_path, text);
    g_autofree char *place = g_strdup_printf("%s:%u", location->file, location->line);
    /* "parse.c:12" names one line, and not line 120 too. */
    const char *colon = strrchr(text, ':');
    return colon && g_ascii_isdigit(colon[1]) ? g_str_has_suffix(place, text) : strstr(place, text) != NULL;
}

static bool is_in_focus(const void *profile, const Location *location)
{
    return location->code_class != CODE_PROFILER && mentions(location, ((const Profile *)profile)->focus);
}

Attribution *attribution_new(Profile *profile)
{
    Attribution *attribution = g_new(Attribution, 1);
    *attribution = (Attribution){
        .profile = profile,
        .rows = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL),
        .focus = {is_in_focus, .context = profile},
    };
    for (RowId id = ROW_NONE + 1; id < profile->rows->len; id++) {
        RowKey key = row_key(profile_row(profile, id)->kind, profile_row(profile, id)->location);
        if (key.kind != GROUP_STACK && key.kind != GROUP_THREAD)
            g_hash_table_insert(attribution->rows, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(id));
    }
    return attribution;
}

void attribution_free(Attribution *attribution)
{
    stack_search_clear(&attribution->focus);
    id_map_clear(&attribution->stack_rows);
    g_hash_table_unref(attribution->rows);
    g_free(attribution);
}

RowId attribution_add_row(Attribution *attribution, GroupKind kind, const Location *location)
{
    Row *row = g_new0(Row, 1);
    row->kind = kind;
    row->location = location;
    g_ptr_array_add(attribution->profile->rows, row);
    return attribution->profile->rows->len - 1;
}

RowKey row_key(GroupKind kind, const Location *location)
{
    if (!location)
        return (RowKey){.kind = kind, .line = UINT32_MAX};
    if (kind == GROUP_MODULE)
        return (RowKey){.kind = kind, .module = location->module};
    if (kind == GROUP_LINE && location_has_line(location))
        return (RowKey){.kind = kind, .file = location->file, .line = location->line};
    return (RowKey){.kind = kind,
                    .file = location->file,
                    .function = location->function,
                    .module = location->file ? MODULE_NONE : location->module};
}

RowId attribution_row_of_location(Attribution *attribution, GroupKind kind, const Location *location,
                                  bool may_add)
{
    RowKey key = row_key(kind, location);
    RowId row = GPOINTER_TO_UINT(g_hash_table_lookup(attribution->rows, &key));
    if (row == ROW_NONE && may_add) {
        row = attribution_add_row(attribution, kind, location);
        g_hash_table_insert(attribution->rows, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(row));
    }
    return row;
}

static bool passes_filter(const Profile *profile, const Location *location)
{
    if (!profile->filter)
        return true;
    if (!location)
        return false;
    const char *source = profile_source_text(profile, location);
    return mentions(location, profile->filter) || (source && strstr(source, profile->filter));
}

StackRows attribution_rows_of_stack(Attribution *attribution, StackId stack)
{
    const Profile *profile = attribution->profile;
    const Location *location = own_line_find(profile->symbolizer, stack);
    if ((profile->focus && !stack_search_find(&attribution->focus, profile->symbolizer, stack).location) ||
        !passes_filter(profile, location))
        return (StackRows){ROW_NONE, ROW_NONE};
    StackRows rows = {.line = attribution_row_of_location(attribution, GROUP_LINE, location, true)};
    if (profile->group == GROUP_FUNCTION)
        rows.group = attribution_row_of_location(attribution, GROUP_FUNCTION, location, true);
    if (rows.line != ROW_NONE && profile->group == GROUP_STACK) {
        if (!id_map_get(&attribution->stack_rows, stack))
            id_map_set(&attribution->stack_rows, stack,
                       attribution_add_row(attribution, GROUP_STACK, location));
        rows.group = id_map_get(&attribution->stack_rows, stack);
    } else if (rows.line != ROW_NONE && profile->group == GROUP_MODULE) {
        /* The module of the own line would nearly always be the program. The caller's tells more. */
        rows.group = attribution_row_of_location(attribution, GROUP_MODULE,
                                                 own_line_find_caller(profile->symbolizer, stack), true);
    }
    return rows;
}
