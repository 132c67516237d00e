/* Keeps sentences in order of gravity. */
#include "analyzer/symbols/problems.h"

struct Problems {
    GPtrArray *sentences;
    GHashTable *known;
    int counts[PROBLEM_KIND_COUNT];
};

Problems *problems_new(void)
{
    Problems *problems = g_new0(Problems, 1);
    problems->sentences = g_ptr_array_new();
    problems->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return problems;
}

void problems_free(Problems *problems)
{
    g_ptr_array_unref(problems->sentences);
    g_hash_table_unref(problems->known);
    g_free(problems);
}

void problems_add(Problems *problems, ProblemKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *sentence = g_utf8_make_valid(raw, -1);
    for (char *at = sentence; *at; at++) {
        if (g_ascii_iscntrl(*at))
            *at = '?';
    }
    if (g_hash_table_contains(problems->known, sentence))
        return;
    int position = 0;
    for (ProblemKind graver = 0; graver <= kind; graver++)
        position += problems->counts[graver];
    problems->counts[kind]++;
    g_ptr_array_insert(problems->sentences, position, sentence);
    g_hash_table_add(problems->known, g_steal_pointer(&sentence));
}

const GPtrArray *problems_sentences(const Problems *problems)
{
    return problems->sentences;
}
