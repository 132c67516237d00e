/*
 * Each pattern is filed under one key: a few bytes in a row that a text must hold to match it, and the rarest
 * such among all the patterns. A text then tries only the patterns whose keys it holds.
 */
#include "analyzer/profile/pattern_index.h"

#include "analyzer/base/hash.h"

#include <stdint.h>
#include <string.h>

enum { KEY_BYTES = sizeof(void *) };

struct PatternIndex {
    GPtrArray *patterns;
    GHashTable *filed;    /* a key to a GArray of the patterns' numbers, rising */
    unsigned key_lengths; /* a bit for each length in use */
    GHashTable *answers;  /* the address of a text to its answer plus one */
};

bool pattern_matches(const char *pattern, const char *text)
{
    if (!text || !*text)
        return false;
    bool is_at_start = *pattern == '^';
    const char *end = text + strlen(text);
    for (pattern += is_at_start;; is_at_start = false) {
        size_t length = strcspn(pattern, "*");
        bool is_at_end = length && !pattern[length] && pattern[length - 1] == '$';
        length -= is_at_end;
        if (length > (size_t)(end - text))
            return false;
        const char *from = is_at_end ? end - length : text;
        const char *found = memmem(from, (size_t)(end - from), pattern, length);
        if (!found || (is_at_start && found != text))
            return false;
        if (pattern[length] != '*')
            return true;
        text = found + length;
        pattern += length + 1;
    }
}

/* No byte of a text is 0, so keys of different lengths differ. */
static void *key_at(const char *text, size_t length)
{
    void *key = NULL;
    memcpy((void *)&key, text, length);
    return key;
}

/* Lists the keys of a pattern's longest kind. With no plain text in it, that is the one empty key. */
static size_t list_keys(const char *pattern, GPtrArray *keys)
{
    size_t longest = 0;
    g_ptr_array_set_size(keys, 0);
    for (const char *start = pattern; *start; start++) {
        size_t length = MIN(strcspn(start, "*^$"), (size_t)KEY_BYTES);
        if (length > longest)
            g_ptr_array_set_size(keys, 0);
        longest = MAX(longest, length);
        if (length == longest)
            g_ptr_array_add(keys, key_at(start, length));
    }
    if (!keys->len)
        g_ptr_array_add(keys, NULL);
    return longest;
}

static guint count_of(GHashTable *counts, void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
}

PatternIndex *pattern_index_new(GPtrArray *patterns)
{
    PatternIndex *index = g_new(PatternIndex, 1);
    *index = (PatternIndex){patterns,
                            g_hash_table_new_full(hash_packed_key, NULL, NULL, (GDestroyNotify)g_array_unref),
                            0, g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) counts = g_hash_table_new(hash_packed_key, NULL);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (guint number = 0; number < patterns->len; number++) {
        list_keys(patterns->pdata[number], keys);
        for (guint i = 0; i < keys->len; i++)
            g_hash_table_insert(counts, keys->pdata[i],
                                GUINT_TO_POINTER(count_of(counts, keys->pdata[i]) + 1));
    }
    for (guint number = 0; number < patterns->len; number++) {
        index->key_lengths |= 1U << list_keys(patterns->pdata[number], keys);
        void *rarest = keys->pdata[0];
        for (guint i = 1; i < keys->len; i++)
            rarest = count_of(counts, keys->pdata[i]) < count_of(counts, rarest) ? keys->pdata[i] : rarest;
        if (!g_hash_table_contains(index->filed, rarest))
            g_hash_table_insert(index->filed, rarest, g_array_new(FALSE, FALSE, sizeof(guint)));
        g_array_append_val(g_hash_table_lookup(index->filed, rarest), number);
    }
    return index;
}

void pattern_index_free(PatternIndex *index)
{
    if (!index)
        return;
    g_ptr_array_unref(index->patterns);
    g_hash_table_unref(index->filed);
    g_hash_table_unref(index->answers);
    g_free(index);
}

static guint try_filed(const PatternIndex *index, void *key, const char *text, guint first)
{
    const GArray *numbers = g_hash_table_lookup(index->filed, key);
    for (guint i = 0; numbers && i < numbers->len && g_array_index(numbers, guint, i) < first; i++)
        if (pattern_matches(index->patterns->pdata[g_array_index(numbers, guint, i)], text))
            return g_array_index(numbers, guint, i);
    return first;
}

guint pattern_index_find(PatternIndex *index, const char *text)
{
    void *answer = NULL;
    if (!text || g_hash_table_lookup_extended(index->answers, text, NULL, &answer))
        return GPOINTER_TO_UINT(answer) - 1;
    guint first = try_filed(index, NULL, text, G_MAXUINT);
    size_t text_length = strlen(text);
    for (size_t length = 1; length <= KEY_BYTES; length++)
        for (size_t start = 0; index->key_lengths >> length & 1 && start + length <= text_length; start++)
            first = try_filed(index, key_at(text + start, length), text, first);
    g_hash_table_insert(index->answers, (void *)text, GUINT_TO_POINTER(first + 1));
    return first;
}
