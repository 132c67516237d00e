/* Makes trials from presets, paths and the recording. */
#include "analyzer/simulate/trial.h"

#include "analyzer/base/error.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static Trial *trial_from_preset(const Allocator *allocator, const AllocatorPreset *preset)
{
    Trial *trial = g_new0(Trial, 1);
    trial->name = g_strdup(preset->name);
    trial->allocator = g_strdup(allocator->name);
    trial->libraries = g_strsplit(allocator->libraries, " ", -1);
    trial->settings = g_strsplit(preset->settings, " ", -1);
    trial->trim_interval_ns = preset->trims;
    return trial;
}

static Trial *trial_from_path(const char *word, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(word, NULL);
    const char *problem = access(path, R_OK) != 0 ? g_strerror(errno)
                          : strpbrk(path, " :$")  ? "LD_PRELOAD cannot hold a space, a colon or a dollar sign"
                                                  : NULL;
    if (problem)
        return FAIL_NULL(error, BAD_INPUT,
                         "%s: %s; --allocator takes the path of a shared library that defines malloc", path,
                         problem);
    Trial *trial = g_new0(Trial, 1);
    trial->name = g_strdup(word);
    trial->allocator = g_strdup(path);
    trial->libraries = g_strsplit(path, " ", 1);
    trial->settings = g_new0(char *, 1);
    return trial;
}

static Trial *trial_from_word(const char *word, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Allocator *allocator = allocators; allocator->name; allocator++) {
        for (const AllocatorPreset *preset = allocator->presets; preset->name; preset++) {
            if (g_ascii_strcasecmp(word, preset->name) == 0)
                return trial_from_preset(allocator, preset);
            g_string_append_printf(names, "%s, ", preset->name);
        }
    }
    if (strchr(word, '/') || g_file_test(word, G_FILE_TEST_IS_REGULAR))
        return trial_from_path(word, error);
    return FAIL_NULL(error, USAGE, "--allocator takes %sor a library's path, not '%s'", names->str, word);
}

static void add_setting(Trial *trial, const char *entry)
{
    g_auto(GStrv) halves = g_strsplit(entry, "=", 2);
    trial->settings = g_environ_setenv(trial->settings, halves[0], halves[1], TRUE);
}

Trial *trial_parse(const char *text, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    if (!*bare || g_file_test(bare, G_FILE_TEST_IS_REGULAR))
        return trial_from_word(bare, error);
    g_auto(GStrv) words = g_strsplit_set(bare, " \t", -1);
    g_autoptr(Trial) trial = trial_from_word(words[0], error);
    for (char **word = words + 1; trial && *word; word++) {
        if (!**word)
            continue;
        if (**word == '=' || !strchr(*word, '=') || g_str_has_prefix(*word, "LD_PRELOAD="))
            return FAIL_NULL(
                error, USAGE,
                "--allocator takes settings after the name, as in 'glibc MALLOC_ARENA_MAX=2', not '%s'",
                *word);
        add_setting(trial, *word);
        g_autofree char *name = trial->name;
        trial->name = g_strjoin(" ", name, *word, NULL);
    }
    return g_steal_pointer(&trial);
}

void trial_free(Trial *trial)
{
    if (!trial)
        return;
    g_free(trial->name);
    g_free(trial->allocator);
    g_strfreev(trial->libraries);
    g_free(trial->library);
    g_strfreev(trial->settings);
    g_free(trial->failure);
    g_free(trial);
}

static bool is_allocator_variable(const char *entry)
{
    for (const Allocator *allocator = allocators; allocator->name; allocator++)
        for (const char *const *prefix = allocator->variable_prefixes; *prefix; prefix++)
            if (g_str_has_prefix(entry, *prefix))
                return true;
    return false;
}

/* A log may come from anywhere, and some settings make an allocator write files. */
static bool is_safe_setting(const char *entry)
{
    g_autofree char *lower = g_ascii_strdown(entry, -1);
    return is_allocator_variable(entry) && strchr(entry, '=') && !strchr(entry, '/') &&
           !strstr(lower, "prof") && !strstr(lower, "trace") && !strstr(lower, "file") &&
           !strstr(lower, "path") && !strstr(lower, "devmem");
}

Trial *trial_as_recorded(const Subject *subject)
{
    const LogInfo *log = log_file_info(subject->file);
    const Allocator *allocator = subject->allocator;
    const char *variable = profile_lead(subject->profile)->jemalloc_variable;
    g_autofree char *own_list = g_strconcat(variable ? variable : "MALLOC_CONF", "=", NULL);
    if (!allocator->name)
        return NULL;
    Trial *trial = trial_from_preset(allocator, &allocator->presets[0]);
    for (char **entry = log->allocator_settings; entry && *entry; entry++) {
        /* A jemalloc with a prefix reads only its own variable, and the player's has no prefix. */
        bool is_own_list = g_str_has_prefix(*entry, own_list);
        const char *setting = is_own_list ? strstr(*entry, "MALLOC_CONF=") : *entry;
        if (is_safe_setting(setting) && is_own_list == g_str_has_prefix(setting, "MALLOC_CONF="))
            add_setting(trial, setting);
    }
    if (*trial->settings) {
        g_free(trial->name);
        trial->name = g_strconcat(allocator->name, "-recorded", NULL);
    }
    return trial;
}

static bool is_same(const Trial *one, const Trial *other)
{
    return g_str_equal(one->allocator, other->allocator) &&
           one->trim_interval_ns == other->trim_interval_ns &&
           g_strv_equal((const char *const *)one->settings, (const char *const *)other->settings);
}

void trials_add_usual(GPtrArray *trials, const Subject *subject)
{
    guint thread_count = 0;
    for (guint i = 0; i < subject->profile->thread_count; i++)
        thread_count += subject->profile->threads[i].process == subject->profile->lead;
    g_autoptr(Trial) recorded = trial_as_recorded(subject);
    for (const Allocator *allocator = allocators; allocator->name; allocator++) {
        for (const AllocatorPreset *preset = allocator->presets; preset->name; preset++) {
            if (preset->needs_threads && thread_count < 2)
                continue;
            Trial *trial = trial_from_preset(allocator, preset);
            g_ptr_array_add(trials, trial);
            if (recorded && is_same(trial, recorded))
                g_clear_pointer(&recorded, trial_free);
        }
    }
    if (recorded)
        g_ptr_array_insert(trials, 0, g_steal_pointer(&recorded));
}

void trials_fit(GPtrArray *trials, const Subject *subject)
{
    const uint64_t second_ns = 1000000000;
    uint64_t run_ns = subject->end_ns - subject->start_ns;
    uint64_t trim_ns = run_ns < 10 * second_ns     ? second_ns / 10
                       : run_ns < 1000 * second_ns ? second_ns
                                                   : 10 * second_ns;
    g_autoptr(Trial) recorded = trial_as_recorded(subject);
    for (guint i = 0; i < trials->len; i++) {
        Trial *trial = trials->pdata[i];
        trial->trim_interval_ns = trial->trim_interval_ns ? trim_ns : 0;
        trial->is_as_recorded = recorded && is_same(trial, recorded);
    }
}

char **trial_variables(const Trial *trial)
{
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    g_autofree char *preload = trial->library ? g_strconcat("LD_PRELOAD=", trial->library, NULL) : NULL;
    if (preload)
        g_strv_builder_add(variables, preload);
    for (char **setting = trial->settings; *setting; setting++)
        g_strv_builder_add(variables, *setting);
    return g_strv_builder_end(variables);
}

const char *trial_package(const Trial *trial)
{
    return allocator_find(trial->allocator)->package;
}
