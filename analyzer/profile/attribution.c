/*
 * Finds each stack's own line. Answers are remembered for every stack on the way out, so the work follows
 * the number of stack nodes and not their depth, and frames beyond the own line are never symbolized.
 */
#include "analyzer/profile/attribution.h"

/* Looks for the innermost location of a stack that passes a test. */
typedef struct {
    bool (*test)(const Attribution *attribution, const Location *location);
    IdMap of_frame; /* UNASKED, NO_MATCH, or a number in `matches` */
    IdMap of_stack;
} Search;

typedef struct {
    const Location *location;
    bool has_rows;
    StackRows rows;
} Match;

enum { UNASKED, NO_MATCH, FIRST_MATCH };

struct Attribution {
    Profile *profile;
    GHashTable *rows; /* RowKey to RowId */
    GArray *matches;  /* Match, from FIRST_MATCH on */
    Search own;
    Search caller;
    Search shown;
    Search focus;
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

static bool mentions(const Profile *profile, const Location *location, const char *text)
{
    if (strstr(location->function, text))
        return true;
    if (!location->file)
        return strstr(profile_module_path(profile, location), text);
    g_autofree char *place = g_strdup_printf("%s:%u", location->file, location->line);
    /* "parse.c:12" names one line, and not line 120 too. */
    const char *colon = strrchr(text, ':');
    return colon && g_ascii_isdigit(colon[1]) ? g_str_has_suffix(place, text) : strstr(place, text) != NULL;
}

static bool is_own(const Attribution *attribution G_GNUC_UNUSED, const Location *location)
{
    return location->code_class == CODE_OWN;
}

static bool is_caller(const Attribution *attribution G_GNUC_UNUSED, const Location *location)
{
    return location->code_class == CODE_OWN || location->code_class == CODE_LIBRARY;
}

static bool is_shown(const Attribution *attribution G_GNUC_UNUSED, const Location *location)
{
    return location->code_class != CODE_PROFILER;
}

static bool is_in_focus(const Attribution *attribution, const Location *location)
{
    return location->code_class != CODE_PROFILER &&
           mentions(attribution->profile, location, attribution->profile->focus);
}

Attribution *attribution_new(Profile *profile)
{
    Attribution *attribution = g_new(Attribution, 1);
    *attribution = (Attribution){
        .profile = profile,
        .rows = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL),
        .matches = g_array_new(FALSE, TRUE, sizeof(Match)),
        .own.test = is_own,
        .caller.test = is_caller,
        .shown.test = is_shown,
        .focus.test = is_in_focus,
    };
    /* The entry at NO_MATCH has no location, and stands for an unknown stack. */
    g_array_set_size(attribution->matches, FIRST_MATCH);
    for (RowId id = ROW_NONE + 1; id < profile->rows->len; id++) {
        RowKey key = row_key(profile_row(profile, id)->kind, profile_row(profile, id)->location);
        if (key.kind != GROUP_STACK && key.kind != GROUP_THREAD)
            g_hash_table_insert(attribution->rows, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(id));
    }
    return attribution;
}

void attribution_free(Attribution *attribution)
{
    Search *searches[] = {&attribution->own, &attribution->caller, &attribution->shown, &attribution->focus};
    for (size_t i = 0; i < G_N_ELEMENTS(searches); i++) {
        id_map_clear(&searches[i]->of_frame);
        id_map_clear(&searches[i]->of_stack);
    }
    id_map_clear(&attribution->stack_rows);
    g_array_unref(attribution->matches);
    g_hash_table_unref(attribution->rows);
    g_free(attribution);
}

static uint32_t search_frame(Attribution *attribution, Search *search, FrameId frame)
{
    uint32_t found = id_map_get(&search->of_frame, frame);
    if (found != UNASKED)
        return found;
    found = NO_MATCH;
    size_t count = 0;
    const Location *locations = symbolizer_resolve(attribution->profile->symbolizer, frame, &count);
    for (size_t i = 0; i < count && found == NO_MATCH; i++) {
        if (search->test(attribution, &locations[i])) {
            Match match = {.location = &locations[i]};
            found = attribution->matches->len;
            g_array_append_val(attribution->matches, match);
        }
    }
    id_map_set(&search->of_frame, frame, found);
    return found;
}

static uint32_t search_stack(Attribution *attribution, Search *search, StackId stack)
{
    const StackNode *nodes = stack_table_stacks(attribution->profile->stacks);
    uint32_t found = NO_MATCH;
    StackId last = stack;
    for (; last >= STACK_FIRST; last = nodes[last].parent) {
        uint32_t known = id_map_get(&search->of_stack, last);
        found = known != UNASKED ? known : search_frame(attribution, search, nodes[last].frame);
        if (known != UNASKED || found != NO_MATCH)
            break;
    }
    for (; stack != last; stack = nodes[stack].parent)
        id_map_set(&search->of_stack, stack, found);
    return found;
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
    return mentions(profile, location, profile->filter) || (source && strstr(source, profile->filter));
}

static Match *match_at(const Attribution *attribution, uint32_t number)
{
    return &g_array_index(attribution->matches, Match, number);
}

/* The match for the stack's own line, or for the best stand-in. */
static Match *own_match(Attribution *attribution, StackId stack)
{
    uint32_t found = search_stack(attribution, &attribution->own, stack);
    if (found == NO_MATCH)
        found = search_stack(attribution, &attribution->caller, stack);
    if (found == NO_MATCH)
        found = search_stack(attribution, &attribution->shown, stack);
    return match_at(attribution, found);
}

StackRows attribution_rows_of_stack(Attribution *attribution, StackId stack)
{
    const Profile *profile = attribution->profile;
    if (profile->focus && search_stack(attribution, &attribution->focus, stack) == NO_MATCH)
        return (StackRows){ROW_NONE, ROW_NONE};
    Match *match = own_match(attribution, stack);
    if (!match->has_rows && passes_filter(profile, match->location)) {
        match->rows.line = attribution_row_of_location(attribution, GROUP_LINE, match->location, true);
        if (profile->group == GROUP_FUNCTION)
            match->rows.group =
                attribution_row_of_location(attribution, GROUP_FUNCTION, match->location, true);
    }
    match->has_rows = true;
    StackRows rows = match->rows;
    if (rows.line != ROW_NONE && profile->group == GROUP_STACK) {
        if (!id_map_get(&attribution->stack_rows, stack))
            id_map_set(&attribution->stack_rows, stack,
                       attribution_add_row(attribution, GROUP_STACK, match->location));
        rows.group = id_map_get(&attribution->stack_rows, stack);
    } else if (rows.line != ROW_NONE && profile->group == GROUP_MODULE) {
        /* The module of the own line would nearly always be the program. The caller's tells more. */
        uint32_t caller = search_stack(attribution, &attribution->caller, stack);
        rows.group = attribution_row_of_location(attribution, GROUP_MODULE,
                                                 match_at(attribution, caller)->location, true);
    }
    return rows;
}
