/*
 * Pairs lines in rounds, from the surest evidence to the weakest. A round groups the lines that are still
 * single by a key, and aligns each group's old and new lines in the order of the file.
 */
#include "analyzer/compare/line_pairs.h"

#include "analyzer/compare/alignment.h"
#include "analyzer/compare/file_pairs.h"
#include "analyzer/compare/likeness.h"

#include <inttypes.h>

enum { OLD, NEW };

/* The likeness of text that suffices alone, of text that does in the same spot, and of similar figures. */
enum { ALIKE_TEXT = 60, FAINT_TEXT = 25, ALIKE_FIGURES = 55 };

/* What lines are grouped by. A line has only those parts that are known of it. */
enum {
    BY_FILE,     /* an old file goes by its new path */
    BY_FUNCTION, /* of a line with a file; without what changes from build to build */
    BY_TEXT,     /* the source without spaces */
    BY_FIGURES,
    BY_WHOLE_NAME, /* these two are of a function with no lines */
    BY_STABLE_NAME,
    BY_MODULE, /* of code with no name */
    PART_KINDS
};
#define KEY(part) (1U << BY_##part)

typedef struct Entry {
    const DigestLine *line;
    guint index;
    uint64_t order; /* the line number, or the offset in the module */
    char *parts[PART_KINDS];
    struct Entry *partner;
    const struct Entry *above; /* the nearest paired lines of the same file, as of the last round */
    const struct Entry *below;
} Entry;

typedef struct {
    unsigned key; /* a line that lacks one of these parts is left out of the round */
    /* Whether two lines of one key may be paired; NULL for any. */
    bool (*allows)(const Entry *old, const Entry *fresh);
} Round;

typedef struct {
    const Round *round;
    GPtrArray *entries[2];
} Group;

/* Closures and lambdas are numbered in order of appearance, and each compiler spells them its own way. */
static char *stable_function(const DigestLine *line)
{
    const char *name = line->short_function;
    const char *const marks[] = {"::{", "::$_", "::'lambda"};
    size_t length = strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *mark = strstr(name, marks[i]);
        length = mark ? MIN(length, (size_t)(mark - name)) : length;
    }
    return g_strndup(name, length);
}

static char *without_spaces(const char *source)
{
    if (!source)
        return NULL;
    GString *text = g_string_new(NULL);
    for (; *source; source++)
        if (!g_ascii_isspace(*source))
            g_string_append_c(text, *source);
    return g_string_free(text, FALSE);
}

static Entry entry_make(const Digest *digest, guint index, GHashTable *new_paths)
{
    const DigestLine *line = digest_line(digest, index);
    Entry entry = {.line = line, .index = index, .order = line->number};
    char **parts = entry.parts;
    parts[BY_TEXT] = without_spaces(line->source);
    if (line->values[FIGURE_CALLS])
        parts[BY_FIGURES] =
            g_strdup_printf("%" PRIu64 " %" PRIu64, line->values[FIGURE_CALLS], line->values[FIGURE_BYTES]);
    if (digest_line_has_place(line)) {
        const char *moved = new_paths ? g_hash_table_lookup(new_paths, line->file) : NULL;
        parts[BY_FILE] = g_strdup(moved ? moved : line->file);
        parts[BY_FUNCTION] = stable_function(line);
    } else if (digest_line_is_nameless(line)) {
        entry.order = g_ascii_strtoull(g_strrstr(line->function, "+0x") + 1, NULL, 16);
        bool is_program = g_strcmp0(line->module, digest->executable) == 0;
        parts[BY_MODULE] = is_program ? g_strdup("") : program_stable_name(line->module);
    } else {
        parts[BY_WHOLE_NAME] = g_strdup(line->function);
        parts[BY_STABLE_NAME] = stable_function(line);
    }
    return entry;
}

static void entry_clear(void *entry)
{
    for (int part = 0; part < PART_KINDS; part++)
        g_free(((Entry *)entry)->parts[part]);
}

static int compare_entries(const void *first, const void *second)
{
    const Entry *a = first;
    const Entry *b = second;
    int order = g_strcmp0(a->parts[BY_FILE], b->parts[BY_FILE]);
    if (!order)
        order = COMPARE(a->order, b->order);
    return order ? order : strcmp(a->line->function, b->line->function);
}

static GArray *entries_make(const Digest *digest, GHashTable *new_paths)
{
    GArray *entries = g_array_sized_new(FALSE, FALSE, sizeof(Entry), digest->lines->len);
    g_array_set_clear_func(entries, entry_clear);
    for (guint i = 0; i < digest->lines->len; i++) {
        Entry entry = entry_make(digest, i, new_paths);
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

static const Entry *if_in_file_of(const Entry *entry, const Entry *other)
{
    const char *file = entry->parts[BY_FILE];
    return file && other && g_strcmp0(file, other->parts[BY_FILE]) == 0 ? other : NULL;
}

static void find_neighbours(GArray *entries)
{
    const Entry *above = NULL;
    const Entry *below = NULL;
    for (guint i = 0; i < entries->len; i++) {
        Entry *down = &g_array_index(entries, Entry, i);
        Entry *up = &g_array_index(entries, Entry, entries->len - 1 - i);
        down->above = if_in_file_of(down, above);
        up->below = if_in_file_of(up, below);
        above = down->partner ? down : above;
        below = up->partner ? up : below;
    }
}

static bool keeps_distance(const Entry *old, const Entry *fresh, const Entry *neighbour)
{
    return neighbour && old->order - neighbour->order == fresh->order - neighbour->partner->order;
}

/* As far from a paired line as it was; or, with no such line, at the same number. */
static bool is_in_same_spot(const Entry *old, const Entry *fresh)
{
    if (!old->above && !old->below)
        return old->order == fresh->order;
    return keeps_distance(old, fresh, old->above) || keeps_distance(old, fresh, old->below);
}

/* Next to the same paired line, at any distance. */
static bool is_in_same_gap(const Entry *old, const Entry *fresh)
{
    return (old->above ? old->above->partner == fresh->above : !fresh->above) ||
           (old->below ? old->below->partner == fresh->below : !fresh->below);
}

static bool lacks_a_text(const Entry *old, const Entry *fresh)
{
    return !old->parts[BY_TEXT] || !fresh->parts[BY_TEXT];
}

static unsigned text_likeness(const Entry *old, const Entry *fresh)
{
    if (lacks_a_text(old, fresh))
        return 0;
    return g_str_equal(old->parts[BY_TEXT], fresh->parts[BY_TEXT])
               ? LIKENESS_FULL
               : likeness_of_text(old->line->source, fresh->line->source);
}

static bool has_equal_figures(const Entry *old, const Entry *fresh)
{
    return likeness_of_figures(old->line, fresh->line) == LIKENESS_FULL;
}

static bool may_be_edited(const Entry *old, const Entry *fresh)
{
    if (lacks_a_text(old, fresh))
        return digest_line_allocates(old->line) == digest_line_allocates(fresh->line) &&
               is_in_same_gap(old, fresh);
    unsigned text = text_likeness(old, fresh);
    return is_in_same_gap(old, fresh) &&
           (text >= ALIKE_TEXT || (text >= FAINT_TEXT && is_in_same_spot(old, fresh)) ||
            has_equal_figures(old, fresh));
}

static bool has_alike_figures(const Entry *old, const Entry *fresh)
{
    return likeness_of_figures(old->line, fresh->line) >= ALIKE_FIGURES;
}

static bool may_be_same_address(const Entry *old, const Entry *fresh)
{
    return old->order == fresh->order || has_alike_figures(old, fresh);
}

static bool lacks_a_name(const Entry *old, const Entry *fresh)
{
    return digest_line_is_nameless(old->line) || digest_line_is_nameless(fresh->line);
}

static const Round rounds[] = {
    {KEY(FILE) | KEY(FUNCTION) | KEY(TEXT), NULL},
    {KEY(FUNCTION) | KEY(TEXT), NULL}, /* moved to another file */
    {KEY(FILE) | KEY(TEXT), NULL},     /* its function was renamed, or split */
    {KEY(TEXT) | KEY(FIGURES), NULL},  /* both */
    {KEY(FILE) | KEY(FUNCTION), may_be_edited},
    {KEY(FILE) | KEY(FUNCTION) | KEY(FIGURES), lacks_a_text}, /* moved past its neighbours */
    {KEY(WHOLE_NAME), NULL},
    {KEY(STABLE_NAME), NULL},
    {KEY(MODULE), may_be_same_address},
    {KEY(FIGURES), lacks_a_name},
};

static char *key_of(const Entry *entry, const Round *round)
{
    char *parts[PART_KINDS + 1] = {0};
    for (int part = 0, count = 0; part < PART_KINDS; part++)
        if (round->key >> part & 1 && !(parts[count++] = entry->parts[part]))
            return NULL;
    return g_strjoinv("\n", parts);
}

static unsigned score_pair(void *context, guint old_index, guint new_index)
{
    const Group *group = context;
    const Entry *old = group->entries[OLD]->pdata[old_index];
    const Entry *fresh = group->entries[NEW]->pdata[new_index];
    if (group->round->allows && !group->round->allows(old, fresh))
        return 0;
    /* Squares let one close pair outweigh two loose ones, as when twin lines shift by one. */
    unsigned text = text_likeness(old, fresh);
    unsigned figures = likeness_of_figures(old->line, fresh->line);
    return 1 + text * text / 50 + figures * figures / 25 + 30 * is_in_same_spot(old, fresh) +
           20 * is_in_same_gap(old, fresh);
}

static void join_pair(void *context, guint old_index, guint new_index)
{
    const Group *group = context;
    Entry *old = group->entries[OLD]->pdata[old_index];
    old->partner = group->entries[NEW]->pdata[new_index];
    old->partner->partner = old;
}

static void group_free(void *group)
{
    g_ptr_array_unref(((Group *)group)->entries[OLD]);
    g_ptr_array_unref(((Group *)group)->entries[NEW]);
    g_free(group);
}

static void add_to_groups(GHashTable *groups, const Round *round, GArray *entries, int side)
{
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        g_autofree char *key = entry->partner ? NULL : key_of(entry, round);
        if (!key)
            continue;
        Group *group = g_hash_table_lookup(groups, key);
        if (!group) {
            group = g_new(Group, 1);
            *group = (Group){round, {g_ptr_array_new(), g_ptr_array_new()}};
            g_hash_table_insert(groups, g_steal_pointer(&key), group);
        }
        g_ptr_array_add(group->entries[side], entry);
    }
}

/* With `only_unique`, lines that have a twin wait until the others are paired, and can tell them apart. */
static void run_round(const Round *round, GArray *const entries[2], bool only_unique)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, group_free);
    for (int side = OLD; side <= NEW; side++) {
        find_neighbours(entries[side]);
        add_to_groups(groups, round, entries[side], side);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        Group *group = value;
        guint old_count = group->entries[OLD]->len;
        guint new_count = group->entries[NEW]->len;
        if (!only_unique || (old_count == 1 && new_count == 1))
            alignment_run(&(Aligner){score_pair, join_pair, group}, old_count, new_count);
    }
}

guint *line_pairs_find(const Digest *before, const Digest *after)
{
    g_autoptr(GHashTable) new_paths = file_pairs_find(before, after);
    g_autoptr(GArray) old = entries_make(before, new_paths);
    g_autoptr(GArray) fresh = entries_make(after, NULL);
    GArray *const entries[] = {old, fresh};
    run_round(&rounds[0], entries, true);
    /* The first round runs once more below, for twins that changed places. */
    run_round(&rounds[0], entries, false);
    for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
        run_round(&rounds[i], entries, false);
    guint *partners = g_new(guint, old->len + 1);
    for (guint i = 0; i < old->len; i++) {
        const Entry *entry = &g_array_index(old, Entry, i);
        partners[entry->index] = entry->partner ? entry->partner->index : LINE_UNPAIRED;
    }
    return partners;
}
