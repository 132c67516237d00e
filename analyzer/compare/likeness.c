/* Compares source texts token by token, and figures. */
#include "analyzer/compare/likeness.h"

/* The rest of a longer line is not looked at. */
enum { MAX_TOKENS = 64 };

typedef struct {
    guint hashes[MAX_TOKENS];
    guint count;
} Tokens;

static bool is_word_part(char character)
{
    return g_ascii_isalnum(character) || character == '_' || (guchar)character >= 0x80;
}

/* Brackets and separators are on every line, and say nothing. */
static void split_tokens(const char *text, Tokens *tokens)
{
    tokens->count = 0;
    while (*text && tokens->count < MAX_TOKENS && !(text[0] == '/' && (text[1] == '/' || text[1] == '*'))) {
        guint hash = (guchar)*text;
        bool is_word = is_word_part(*text++);
        if (!is_word && strchr(" \t()[]{};,.:", (int)hash))
            continue;
        for (; is_word && is_word_part(*text); text++)
            hash = hash * 131 + (guchar)*text;
        tokens->hashes[tokens->count++] = hash;
    }
}

unsigned likeness_of_text(const char *first, const char *second)
{
    Tokens a;
    Tokens b;
    split_tokens(first, &a);
    split_tokens(second, &b);
    guint total = a.count + b.count;
    guint shared = 0;
    for (guint i = 0; i < a.count; i++) {
        guint j = 0;
        while (j < b.count && b.hashes[j] != a.hashes[i])
            j++;
        if (j < b.count) {
            b.hashes[j] = b.hashes[--b.count];
            shared++;
        }
    }
    return total ? 2 * shared * LIKENESS_FULL / total : 0;
}

static double ratio(double a, double b)
{
    return a == b ? 1 : MIN(a, b) / MAX(a, b);
}

unsigned likeness_of_figures(const DigestLine *first, const DigestLine *second)
{
    const uint64_t *a = first->values;
    const uint64_t *b = second->values;
    if (!a[FIGURE_CALLS] || !b[FIGURE_CALLS])
        return 0;
    if (a[FIGURE_CALLS] == b[FIGURE_CALLS] && a[FIGURE_BYTES] == b[FIGURE_BYTES])
        return LIKENESS_FULL;
    double calls = ratio((double)a[FIGURE_CALLS], (double)b[FIGURE_CALLS]);
    double size = ratio((double)a[FIGURE_BYTES] / (double)a[FIGURE_CALLS],
                        (double)b[FIGURE_BYTES] / (double)b[FIGURE_CALLS]);
    bool is_same_call = g_strcmp0(first->library_call, second->library_call) == 0;
    /* The amount of work changes more often than the size of a line's blocks. */
    return (unsigned)(25 * calls + (size == 1 ? 55 : 30 * size) + 10 * is_same_call);
}
