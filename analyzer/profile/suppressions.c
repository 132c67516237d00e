/* Reads suppressions, and matches them against stacks. */
#include "analyzer/profile/suppressions.h"

#include "analyzer/base/arrays.h"
#include "analyzer/base/error.h"
#include "analyzer/base/typed_file.h"

enum { MAX_FILE_BYTES = 16 << 20 };

static void suppression_clear(void *data)
{
    g_free(((Suppression *)data)->pattern);
    g_free(((Suppression *)data)->file);
}

GArray *suppressions_new(void)
{
    return array_of(sizeof(Suppression), suppression_clear);
}

/* Drops a comment and outer spaces. A "#" inside a word is part of a name, as in "{closure#0}". */
static char *strip_line(char *line)
{
    char *out = line;
    for (const char *in = line; *in; in++) {
        bool is_no_break_space = strncmp(in, "\xc2\xa0", 2) == 0;
        if (*in == '#' && (out == line || g_ascii_isspace(out[-1])))
            break;
        *out++ = is_no_break_space ? ' ' : *in;
        in += is_no_break_space;
    }
    *out = '\0';
    return g_strstrip(line);
}

/* What follows "leak:", or NULL. */
static const char *pattern_of(const char *line)
{
    if (g_ascii_strncasecmp(line, "leak", 4) != 0)
        return NULL;
    line += 4 + strspn(line + 4, " \t");
    return *line == ':' && line[1] ? line + 1 + strspn(line + 1, " \t") : NULL;
}

bool suppressions_read(GArray *suppressions, const char *path, GError **error)
{
    g_autofree char *text = typed_file_read(path, "a suppression file", MAX_FILE_BYTES, error);
    if (!text)
        return false;
    char *rest = text;
    for (unsigned number = 1; rest; number++) {
        const char *line = strip_line(strsep(&rest, "\n"));
        if (!*line)
            continue;
        const char *pattern = pattern_of(line);
        if (!pattern)
            return FAIL(
                error, BAD_INPUT,
                "%s:%u: '%.60s' is not a suppression; write leak:PATTERN%s, or start a comment with #", path,
                number, line, *line == '{' ? " (Valgrind's format is not read)" : "");
        Suppression suppression = {.pattern = g_strdup(pattern), .file = g_strdup(path), .line = number};
        g_array_append_val(suppressions, suppression);
    }
    return true;
}

static int first_match(PatternIndex *index, const Location *location)
{
    if (!location || location->code_class == CODE_PROFILER)
        return -1;
    const char *texts[] = {location->function, location->short_function, location->file,
                           location->module_path};
    guint first = G_MAXUINT;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        guint number = pattern_index_find(index, texts[i]);
        first = MIN(first, number);
    }
    return first == G_MAXUINT ? -1 : (int)first;
}

static bool is_suppressed(const void *index, const Location *location)
{
    return first_match((PatternIndex *)index, location) >= 0;
}

SuppressionSearch suppression_search_make(const GArray *suppressions)
{
    GPtrArray *patterns = g_ptr_array_new();
    for (guint i = 0; i < suppressions->len; i++)
        g_ptr_array_add(patterns, g_array_index(suppressions, Suppression, i).pattern);
    PatternIndex *index = pattern_index_new(patterns);
    return (SuppressionSearch){index, .search = {is_suppressed, .context = index}};
}

void suppression_search_clear(SuppressionSearch *search)
{
    stack_search_clear(&search->search);
    id_map_clear(&search->of_stack);
    pattern_index_free(search->index);
}

int suppression_search_find(SuppressionSearch *search, Symbolizer *symbolizer, StackId stack)
{
    enum { BIAS = 2 }; /* so that no answer is kept as 0 */
    if (!id_map_get(&search->of_stack, stack)) {
        const Location *location = stack_search_find(&search->search, symbolizer, stack).location;
        id_map_set(&search->of_stack, stack, (uint32_t)(first_match(search->index, location) + BIAS));
    }
    return (int)id_map_get(&search->of_stack, stack) - BIAS;
}
