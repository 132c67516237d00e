/* Reads suppressions, and matches them against stacks. */
#include "analyzer/profile/suppressions.h"

#include "analyzer/base/error.h"
#include "analyzer/base/typed_file.h"

enum { MAX_FILE_BYTES = 16 << 20 };

/* What a cache holds: from FIRST_MATCH on, the number of a suppression. */
enum { UNASKED, NO_MATCH, FIRST_MATCH };

static void suppression_clear(void *data)
{
    g_free(((Suppression *)data)->pattern);
    g_free(((Suppression *)data)->file);
}

GArray *suppressions_copy(const GArray *original)
{
    GArray *suppressions = g_array_new(FALSE, TRUE, sizeof(Suppression));
    g_array_set_clear_func(suppressions, suppression_clear);
    for (guint i = 0; original && i < original->len; i++) {
        const Suppression *from = &g_array_index(original, Suppression, i);
        Suppression copy = {
            .pattern = g_strdup(from->pattern), .file = g_strdup(from->file), .line = from->line};
        g_array_append_val(suppressions, copy);
    }
    return suppressions;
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
        if (!pattern) {
            g_set_error(
                error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT,
                "%s:%u: '%.60s' is not a suppression; write leak:PATTERN%s, or start a comment with #", path,
                number, line, *line == '{' ? " (Valgrind's format is not read)" : "");
            return false;
        }
        Suppression suppression = {.pattern = g_strdup(pattern), .file = g_strdup(path), .line = number};
        g_array_append_val(suppressions, suppression);
    }
    return true;
}

bool suppression_matches(const char *pattern, const char *text)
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

static bool matches_location(const char *pattern, const Location *location)
{
    return location->code_class != CODE_PROFILER && (suppression_matches(pattern, location->function) ||
                                                     suppression_matches(pattern, location->short_function) ||
                                                     suppression_matches(pattern, location->file) ||
                                                     suppression_matches(pattern, location->module_path));
}

static uint32_t match_frame(SuppressionCache *cache, const Profile *profile, FrameId frame)
{
    uint32_t found = id_map_get(&cache->of_frame, frame);
    if (found != UNASKED)
        return found;
    found = NO_MATCH;
    size_t count = 0;
    const Location *locations = symbolizer_resolve(profile->symbolizer, frame, &count);
    for (size_t i = 0; i < count; i++)
        for (guint j = 0; j < profile->suppressions->len && found == NO_MATCH; j++)
            if (matches_location(g_array_index(profile->suppressions, Suppression, j).pattern, &locations[i]))
                found = FIRST_MATCH + j;
    id_map_set(&cache->of_frame, frame, found);
    return found;
}

Suppression *suppression_of_stack(SuppressionCache *cache, const Profile *profile, StackId stack)
{
    const StackNode *nodes = stack_table_stacks(profile->stacks);
    uint32_t found = NO_MATCH;
    StackId last = stack;
    for (; last >= STACK_FIRST; last = nodes[last].parent) {
        uint32_t known = id_map_get(&cache->of_stack, last);
        found = known != UNASKED ? known : match_frame(cache, profile, nodes[last].frame);
        if (known != UNASKED || found != NO_MATCH)
            break;
    }
    for (; stack != last; stack = nodes[stack].parent)
        id_map_set(&cache->of_stack, stack, found);
    return found == NO_MATCH ? NULL : &g_array_index(profile->suppressions, Suppression, found - FIRST_MATCH);
}

void suppression_cache_clear(SuppressionCache *cache)
{
    id_map_clear(&cache->of_frame);
    id_map_clear(&cache->of_stack);
}
