/* Evaluates Rust's cfg() conditions. */
#include "companion/launch/cargo_cfg.h"

#include <glib.h>

/* Reads `name` or `name="value"`, without the spaces that stand outside the quotes. */
static char *take_term(const char **cursor)
{
    GString *term = g_string_new("");
    bool is_quoted = false;
    for (; **cursor; ++*cursor) {
        char next = **cursor;
        if (!is_quoted && (next == '(' || next == ')' || next == ','))
            break;
        is_quoted ^= next == '"';
        if (is_quoted || next != ' ')
            g_string_append_c(term, next);
    }
    return g_string_free(term, FALSE);
}

static bool evaluate(const char **cursor, char **facts)
{
    g_autofree char *term = take_term(cursor);
    if (**cursor != '(')
        return g_str_equal(term, "true") || (*term && g_strv_contains((const char *const *)facts, term));
    ++*cursor;
    bool all = true, any = false;
    while (**cursor && **cursor != ')') {
        if (**cursor == ',' || **cursor == ' ') {
            ++*cursor;
            continue;
        }
        bool holds = evaluate(cursor, facts);
        all &= holds;
        any |= holds;
    }
    if (**cursor)
        ++*cursor;
    if (g_str_equal(term, "not"))
        return !any;
    return g_str_equal(term, "all") ? all : any;
}

bool cargo_cfg_holds(const char *condition, char **facts)
{
    return evaluate(&condition, facts);
}
