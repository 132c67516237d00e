/* Pairs paths by their endings, the longest first, so that a/mod.rs is never taken for b/mod.rs. */
#include "analyzer/compare/file_pairs.h"

typedef struct {
    const char *paths[2]; /* old and new */
    guint counts[2];
    size_t length;
} Ending;

static void add_endings(GHashTable *endings, const Digest *digest, int side)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < digest->lines->len; i++) {
        const char *path = digest_line(digest, i)->file;
        if (!path || !g_hash_table_add(seen, (char *)path))
            continue;
        for (const char *tail = path; tail;) {
            Ending *ending = g_hash_table_lookup(endings, tail);
            if (!ending) {
                ending = g_new0(Ending, 1);
                ending->length = strlen(tail);
                g_hash_table_insert(endings, (char *)tail, ending);
            }
            ending->paths[side] = path;
            ending->counts[side]++;
            tail = strchr(tail, '/');
            tail = tail ? tail + 1 : NULL;
        }
    }
}

static int longer_first(const void *first, const void *second)
{
    return COMPARE(((const Ending *)second)->length, ((const Ending *)first)->length);
}

/* What precedes the ending in one of its two paths. */
static char *folder_of(const Ending *ending, int side)
{
    return g_strndup(ending->paths[side], strlen(ending->paths[side]) - ending->length);
}

/* Where one ending is shared by several files, a folder move that other files made tells them apart. */
static void follow_moves(GHashTable *pairs, GHashTable *taken, GHashTable *moves, GHashTable *endings,
                         const Digest *before)
{
    for (guint i = 0; i < before->lines->len; i++) {
        const char *path = digest_line(before, i)->file;
        for (const char *tail = path; tail && !g_hash_table_contains(pairs, path);) {
            g_autofree char *folder = g_strndup(path, (size_t)(tail - path));
            const char *new_folder = g_hash_table_lookup(moves, folder);
            g_autofree char *moved = new_folder ? g_strconcat(new_folder, tail, NULL) : NULL;
            const Ending *ending = moved ? g_hash_table_lookup(endings, moved) : NULL;
            if (ending && g_strcmp0(ending->paths[1], moved) == 0 &&
                g_hash_table_add(taken, (char *)ending->paths[1]))
                g_hash_table_insert(pairs, (char *)path, (char *)ending->paths[1]);
            tail = strchr(tail, '/');
            tail = tail ? tail + 1 : NULL;
        }
    }
}

GHashTable *file_pairs_find(const Digest *before, const Digest *after)
{
    g_autoptr(GHashTable) endings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    add_endings(endings, before, 0);
    add_endings(endings, after, 1);
    GHashTable *pairs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) moves = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GList) ordered = g_list_sort(g_hash_table_get_values(endings), longer_first);
    for (const GList *link = ordered; link; link = link->next) {
        const Ending *ending = link->data;
        if (ending->counts[0] != 1 || ending->counts[1] != 1 ||
            g_hash_table_contains(pairs, ending->paths[0]) ||
            !g_hash_table_add(taken, (char *)ending->paths[1]))
            continue;
        g_hash_table_insert(pairs, (char *)ending->paths[0], (char *)ending->paths[1]);
        g_hash_table_insert(moves, folder_of(ending, 0), folder_of(ending, 1));
    }
    follow_moves(pairs, taken, moves, endings, before);
    return pairs;
}
