/* Reads an allocator's variables, and words changes to them. */
#include "analyzer/diagnose/allocator_setup.h"

#include <string.h>

/* The value of the last entry with that name, or NULL. `marks` holds the ends of an entry and a name. */
static char *find_value(const char *list, const char *name, const char marks[2])
{
    if (!list || !name)
        return NULL;
    g_auto(GStrv) entries = g_strsplit(list, (char[]){marks[0], '\0'}, -1);
    const char *value = NULL;
    for (char **entry = entries; *entry; entry++)
        if (g_str_has_prefix(*entry, name) && (*entry)[strlen(name)] == marks[1])
            value = *entry + strlen(name) + 1;
    return g_strdup(value);
}

static const char *find_list_variable(const ProfileProcess *process, const Allocator *allocator)
{
    if (allocator != ALLOCATOR_JEMALLOC)
        return allocator == ALLOCATOR_GLIBC ? "GLIBC_TUNABLES" : NULL;
    return process->jemalloc_variable ? process->jemalloc_variable : "MALLOC_CONF";
}

AllocatorSetup setup_of(const ProfileProcess *process, const Allocator *allocator)
{
    AllocatorSetup setup = {allocator, "", process->allocator_settings,
                            find_list_variable(process, allocator)};
    g_autofree char *all = g_strjoin("\n", process->allocator, process->other_allocators, NULL);
    g_autofree char *version = find_value(all, allocator->name, "\n ");
    g_strlcpy(setup.version, version ? version : "", sizeof setup.version);
    return setup;
}

bool setup_is_at_least(const AllocatorSetup *setup, const char *version)
{
    return strverscmp(setup->version, version) >= 0;
}

static char *find_variable(const AllocatorSetup *setup, const char *variable)
{
    return find_value(setup->settings, variable, "\n=");
}

static const char *list_marks(const AllocatorSetup *setup)
{
    return setup->allocator == ALLOCATOR_GLIBC ? ":=" : ",:";
}

static char *find_in_list(const AllocatorSetup *setup, const char *key)
{
    g_autofree char *list = find_variable(setup, setup->list_variable);
    return find_value(list, key, list_marks(setup));
}

static int64_t parse_number(const char *text)
{
    return *text && strchr("tTyY", *text) ? 1 : g_ascii_strtoll(text, NULL, 0);
}

/* The list overrides the option's own variable. */
static char *find_option(const AllocatorSetup *setup, const Setting *setting)
{
    char *text = find_in_list(setup, setting->key);
    return text ? text : find_variable(setup, setting->variable);
}

bool setup_number(const AllocatorSetup *setup, const Setting *setting, int64_t *number)
{
    g_autofree char *text = find_option(setup, setting);
    if (text)
        *number = parse_number(text);
    return text != NULL;
}

bool setup_has(const AllocatorSetup *setup, const Setting *setting)
{
    g_autofree char *text = find_option(setup, setting);
    bool is_word = !g_ascii_isdigit(*setting->value) && !g_str_equal(setting->value, "true");
    return text &&
           (is_word ? g_str_equal(text, setting->value) : parse_number(text) == parse_number(setting->value));
}

char *setup_advise(const AllocatorSetup *setup, const Setting *const *settings)
{
    const char *marks = list_marks(setup);
    g_autoptr(GString) options = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *settings; settings++) {
        const Setting *setting = *settings;
        g_autofree char *listed = find_in_list(setup, setting->key);
        if (setup_has(setup, setting))
            continue;
        if (setting->variable && !listed)
            g_string_append_printf(text, " and %s=%s", setting->variable, setting->value);
        else
            g_string_append_printf(options, "%c%s%c%s", marks[0], setting->key, marks[1], setting->value);
    }
    /* A list that is there has other options, which must stay. */
    g_autofree char *list = find_variable(setup, setup->list_variable);
    if (options->len && list)
        g_string_append_printf(text, " and %s in %s", options->str + 1, setup->list_variable);
    else if (options->len)
        g_string_append_printf(text, " and %s=%s", setup->list_variable, options->str + 1);
    return text->len ? g_strconcat("set", text->str + strlen(" and"), NULL) : NULL;
}
