/* Debug information does not mark generated code, so paths, source text and names have to tell. */
#include "analyzer/symbols/generated_code.h"

#include "analyzer/symbols/function_name.h"

#include <fnmatch.h>
#include <string.h>

/* Room for a licence before the notice. */
enum { HEAD_LINES = 30 };

bool generated_code_has_path(const char *path)
{
    static const char *const patterns[] = {
        "*.pb.cc",    "*.pb.h",      "*.pb.c",        "*.pb-c.[ch]",
        "*.upb.[ch]", "*.capnp.c++", "*.capnp.h",     "*_generated.h",
        "*.moc",      "*/moc_*.cpp", "*/gen-cpp/*.*", "*/build/*-????????????????[/]out/*"};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

static const char *unindented(const char *line)
{
    return line + strspn(line, " \t");
}

/* Only comments count: a generator has the same words in its strings. */
static bool has_notice(const char *const *lines, size_t line_count)
{
    bool is_generated = false, is_off_limits = false;
    for (size_t i = 0; i < MIN(line_count, HEAD_LINES); i++) {
        const char *line = unindented(lines[i]);
        if (*line && !strchr("/*", *line))
            break;
        if (g_str_has_prefix(line, "//!") || g_str_has_prefix(line, "///"))
            continue;
        if (strstr(line, "@generated"))
            return true;
        is_generated |= strcasestr(line, "generated") != NULL;
        is_off_limits |= strcasestr(line, "do not edit") != NULL;
    }
    return is_generated && is_off_limits;
}

/* Finds the nearest attribute with a derive that starts at `*index` or above. */
static bool find_derive_above(const char *const *lines, size_t *index)
{
    bool has_derive = false;
    for (size_t i = *index + 1; i-- > 0;) {
        const char *line = unindented(lines[i]);
        bool is_attribute = g_str_has_prefix(line, "#[");
        has_derive |= is_attribute ? strstr(line, "derive(") != NULL : g_str_has_prefix(line, "derive(");
        if (is_attribute && has_derive) {
            *index = i;
            return true;
        }
    }
    return false;
}

typedef struct {
    const char *closing; /* ends the string or comment that is open; or NULL */
    int depth;           /* of brackets */
} ItemScan;

/* Returns whether the item ends in this line. */
static bool scan_line(ItemScan *scan, const char *at)
{
    for (; *at; at++) {
        if (scan->closing) {
            if (g_str_has_prefix(at, scan->closing)) {
                at += strlen(scan->closing) - 1;
                scan->closing = NULL;
            } else if (*at == '\\' && at[1] && strcmp(scan->closing, "\"") == 0) {
                at++;
            }
        } else if (g_str_has_prefix(at, "//")) {
            break;
        } else if (g_str_has_prefix(at, "/*") || g_str_has_prefix(at, "#\"")) {
            scan->closing = *at++ == '/' ? "*/" : "\"#";
        } else if (*at == '"') {
            scan->closing = "\"";
        } else if (*at == '\'' && at[1] && at[2] == '\'') {
            at += 2;
        } else {
            scan->depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
            if (scan->depth < 0 || (!scan->depth && strchr("};", *at)))
                return true;
        }
    }
    return false;
}

/* Derived code has the lines of the attribute and of the type's fields, where no other code can be. */
static bool is_in_derived_type(const char *const *lines, size_t index)
{
    size_t start = index;
    if (!find_derive_above(lines, &start))
        return false;
    ItemScan scan = {0};
    for (size_t i = start; i < index; i++)
        if (scan_line(&scan, lines[i]))
            return false;
    return true;
}

/* Traits seldom written by hand, and the unnamed constant in which serde and others hide theirs. */
static bool has_derived_name(const char *function)
{
    static const char *const parts[] = {
        " as core::clone::Clone>::", " as core::fmt::Debug>::", " as prost::message::Message>::", "::_::"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (strstr(function, parts[i]))
            return true;
    return false;
}

/* rustc gives the main that it writes for a test harness the first line of the crate. */
static bool is_harness_main(const Location *location, const char *line)
{
    return location->line == 1 && g_str_equal(function_name_last_part(location->short_function), "main") &&
           !strstr(line, "main");
}

bool generated_code_has_location(const Location *location, const char *const *lines, size_t line_count)
{
    if (lines && has_notice(lines, line_count))
        return true;
    if (location->language != LANGUAGE_RUST)
        return false;
    bool has_text = lines && location->line && location->line <= line_count;
    if (!has_text)
        return has_derived_name(location->function);
    return is_in_derived_type(lines, location->line - 1) || is_harness_main(location, lines[0]);
}
