/* Demangles and shortens the names of Rust, C++ and C functions. */
#include "analyzer/symbols/function_name.h"

#include <libiberty/demangle.h>
#include <string.h>

const char *intern_as_utf8(GStringChunk *strings, const char *text)
{
    g_autofree char *repaired = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(strings, repaired ?: text);
}

const char *function_name_last_part(const char *brief)
{
    const char *last = brief;
    for (const char *at = brief; (at = strstr(at, "::")); at += 2) {
        if (g_str_has_prefix(last, "operator "))
            break;
        last = at + 2;
    }
    return last;
}

/* The end of the bracketed group that opens at `at`. */
static const char *skip_group(const char *at)
{
    char opening = *at;
    const char *closing = opening == '<' ? ">" : opening == '(' ? ")" : "]";
    int depth = 0;
    for (; *at; at++) {
        bool is_arrow = *at == '>' && at[-1] == '-';
        if (*at == opening)
            depth++;
        else if (*at == *closing && !is_arrow && --depth == 0)
            return at + 1;
    }
    return at;
}

/* How much of the text at `at` looks like brackets but is part of the name. */
static size_t literal_length(const char *name, const char *at)
{
    static const char anonymous[] = "(anonymous namespace)", keyword[] = "operator";
    if (*at == '(' && g_str_has_prefix(at, anonymous))
        return strlen(anonymous);
    if (*at != 'o' || !g_str_has_prefix(at, keyword) || (at > name && at[-1] != ':'))
        return 0;
    const char *sign = at + strlen(keyword);
    return strlen(keyword) + (g_str_has_prefix(sign, "()") ? 2 : strspn(sign, "<>=-"));
}

static void append_without_arguments(GString *brief, const char *name)
{
    for (const char *at = name; *at;) {
        size_t literal = literal_length(name, at);
        if (literal) {
            g_string_append_len(brief, at, (gssize)literal);
            at += literal;
        } else if (*at == '<' || *at == '(' || (*at == '[' && g_str_has_prefix(at, "[abi:"))) {
            /* Rust writes arguments as a part of their own: "parse::<u32>". */
            if (at - name >= 2 && at[-1] == ':' && brief->len >= 2)
                g_string_truncate(brief, brief->len - 2);
            at = skip_group(at);
            if (g_str_has_prefix(at, " const"))
                at += strlen(" const");
        } else {
            g_string_append_c(brief, *at++);
        }
    }
    while (brief->len && brief->str[brief->len - 1] == ' ')
        g_string_truncate(brief, brief->len - 1);
}

/* Of Rust's "<Type as Trait>", keeps the type; or the trait if the type is a bare one, like T or [u8]. */
static void append_implementor(GString *brief, const char *start, const char *end)
{
    const char *at = start;
    while (at < end && !g_str_has_prefix(at, " as "))
        at = *at == '<' ? skip_group(at) : at + 1;
    g_autofree char *type = g_strndup(start, (size_t)(MIN(at, end) - start));
    if (g_ascii_isalpha(*type) || *type == '_')
        append_without_arguments(brief, type);
    if (at + strlen(" as ") < end && !strstr(brief->str, "::")) {
        g_autofree char *trait = g_strndup(at + strlen(" as "), (size_t)(end - at) - strlen(" as "));
        g_string_truncate(brief, 0);
        append_without_arguments(brief, trait);
    }
    if (!brief->len)
        g_string_append(brief, *type == '[' ? "slice" : type);
}

static char *shorten(const char *name)
{
    GString *brief = g_string_new(NULL);
    const char *rest = name;
    if (*name == '<') {
        rest = skip_group(name);
        if (rest - name >= 2)
            append_implementor(brief, name + 1, rest - 1);
    }
    append_without_arguments(brief, rest);
    if (!brief->len)
        g_string_append(brief, name);
    return g_string_free(brief, FALSE);
}

static char *without_suffixes(const char *symbol)
{
    static const char *const suffixes[] = {".cold",     ".part.",      ".isra.", ".constprop.",
                                           ".lto_priv", ".localalias", ".llvm.", ".__uniq."};
    char *name = g_strndup(symbol, strcspn(symbol, "@"));
    for (size_t i = 0; strchr(name, '.') && i < G_N_ELEMENTS(suffixes); i++) {
        char *suffix = strstr(name + 1, suffixes[i]);
        /* Rust's older mangling spells "::" as "..". */
        if (suffix && suffix[-1] != '.')
            *suffix = '\0';
    }
    return name;
}

FunctionName function_name_parse(const char *symbol, GStringChunk *strings)
{
    g_autofree char *mangled = without_suffixes(symbol);
    FunctionName name = {0};
    g_autofree char *full = rust_demangle(mangled, 0);
    g_autofree char *bare = NULL;
    if (full) {
        name.language = LANGUAGE_RUST;
    } else if (g_str_has_prefix(mangled, "_Z") &&
               (full = cplus_demangle_v3(mangled, DMGL_PARAMS | DMGL_ANSI))) {
        name.language = LANGUAGE_CXX;
        bare = cplus_demangle_v3(mangled, DMGL_ANSI);
    }
    name.full = intern_as_utf8(strings, full ?: mangled);
    g_autofree char *brief = shorten(bare ?: name.full);
    name.brief = intern_as_utf8(strings, brief);
    return name;
}
