/* Sets the variables that make cargo build with line information and run its binaries under the recorder. */
#include "companion/launch/cargo.h"

#include "analyzer/symbols/debug_info.h"
#include "companion/launch/cargo_config.h"

#include <string.h>
#include <unistd.h>

enum { MAX_ALIAS_DEPTH = 8 };

static bool is_one_of(const char *word, const char *choices)
{
    g_auto(GStrv) list = g_strsplit(choices, " ", -1);
    return word && g_strv_contains((const char *const *)list, word);
}

/* Returns the subcommand and all that follows it, with aliases expanded. */
static char **subcommand_words(char **command, const CargoConfig *config)
{
    char **rest = command + 1;
    while (*rest && (**rest == '-' || **rest == '+'))
        rest += is_one_of(*rest, "--config --color -Z -C") && rest[1] ? 2 : 1;
    char **words = g_strdupv(rest);
    for (int depth = 0; depth < MAX_ALIAS_DEPTH && words[0] && !is_one_of(words[0], "run test bench");
         depth++) {
        g_autofree char *key = g_strconcat("alias.", words[0], NULL);
        g_auto(GStrv) alias = cargo_config_words(config, key);
        if (!alias)
            break;
        g_autoptr(GStrvBuilder) expanded = g_strv_builder_new();
        for (char **word = alias; *word; word++)
            g_strv_builder_add(expanded, *word);
        for (char **word = words + 1; *word; word++)
            g_strv_builder_add(expanded, *word);
        g_strfreev(words);
        words = g_strv_builder_end(expanded);
    }
    return words;
}

static char *variable_name(const char *table, const char *entry, const char *setting)
{
    g_autofree char *name = g_strdup_printf("CARGO_%s_%s_%s", table, entry, setting);
    return g_strdelimit(g_ascii_strup(name, -1), "-.", '_');
}

static char *chosen_profile(char **words)
{
    bool is_nextest = g_str_equal(words[0], "nextest");
    g_auto(GStrv) named = cargo_option_values(words, is_nextest ? "--cargo-profile" : "--profile");
    if (named[0])
        return g_strdup(named[0]);
    for (char **word = words; *word && !g_str_equal(*word, "--"); word++)
        if (g_regex_match_simple("^(--release$|-[qv]*r)", *word, G_REGEX_RAW, 0))
            return g_strdup("release");
    if (is_one_of(words[0], "run r"))
        return g_strdup("dev");
    return g_strdup(g_str_equal(words[0], "bench") ? "bench" : "test");
}

static char *profile_setting(const CargoConfig *config, const char *profile, const char *name)
{
    g_autofree char *variable = variable_name("PROFILE", profile, name);
    if (g_getenv(variable))
        return g_strdup(g_getenv(variable));
    return cargo_config_profile_setting(config, profile, name);
}

static char *inherited_setting(const CargoConfig *config, const char *profile, const char *name)
{
    char *value = profile_setting(config, profile, name);
    if (!value && is_one_of(profile, "bench test"))
        value = profile_setting(config, g_str_equal(profile, "bench") ? "release" : "dev", name);
    return value;
}

static char **set_profile(char **environment, const char *profile, const char *name, const char *value)
{
    g_autofree char *variable = variable_name("PROFILE", profile, name);
    return g_environ_setenv(environment, variable, value, TRUE);
}

/* Keeps a level of debug information that already has lines, because any change makes cargo rebuild. */
static char **add_line_information(char **environment, const CargoConfig *config, const char *profile)
{
    g_autofree char *debug = inherited_setting(config, profile, "debug");
    const char *level = "2"; /* with the types, which name the fields of holders */
    if (is_one_of(debug, "true 1 2 full limited line-tables-only"))
        level = debug;
    environment = set_profile(environment, profile, "debug", level);
    environment = set_profile(environment, profile, "strip", "none");
    g_autofree char *split = inherited_setting(config, profile, "split-debuginfo");
    if (is_one_of(split, "packed") && !debug_info_reads_packages())
        environment = set_profile(environment, profile, "split-debuginfo", "off");
    return environment;
}

/* Cargo splits the variable at white space and has no quoting, so each word goes percent-encoded. */
static void append_word(GString *runner, const char *word)
{
    g_autofree char *encoded = g_uri_escape_string(word, "/", FALSE);
    g_string_append_printf(runner, " =%s", encoded);
}

static char **add_runner(char **environment, const CargoConfig *config, const char *target,
                         const char *library_path)
{
    /* A custom target is named by its JSON file. */
    g_autofree char *triple = g_path_get_basename(target);
    if (g_str_has_suffix(triple, ".json"))
        *strrchr(triple, '.') = '\0';
    g_autofree char *variable = variable_name("TARGET", triple, "runner");
    g_auto(GStrv) existing =
        g_getenv(variable) ? cargo_split_words(g_getenv(variable)) : cargo_config_runner(config, triple);

    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autoptr(GString) runner = g_string_new(self);
    if (!self || strpbrk(self, " \t\n"))
        g_string_printf(runner, "/proc/%d/exe", getpid());
    g_string_append(runner, " " CARGO_RUNNER_COMMAND);
    append_word(runner, library_path);
    for (char **word = existing; word && *word; word++)
        append_word(runner, *word);
    g_string_append(runner, " --");
    return g_environ_setenv(environment, variable, runner->str, TRUE);
}

static char **chosen_targets(char **words, const CargoConfig *config)
{
    char **targets = cargo_option_values(words, "--target");
    if (targets[0])
        return targets;
    g_strfreev(targets);
    if (g_getenv("CARGO_BUILD_TARGET"))
        return cargo_split_words(g_getenv("CARGO_BUILD_TARGET"));
    return cargo_config_words(config, "build.target");
}

bool cargo_prepare(char **command, const char *library_path, char ***environment)
{
    g_autofree char *name = g_path_get_basename(command[0]);
    if (!g_str_equal(name, "cargo"))
        return false;
    g_autoptr(CargoConfig) config = cargo_config_load(command);
    g_auto(GStrv) words = subcommand_words(command, config);
    if (!is_one_of(words[0], "run r test t bench nextest"))
        return false;

    g_autofree char *profile = chosen_profile(words);
    *environment = add_line_information(*environment, config, profile);
    if (cargo_config_host(config))
        *environment = add_runner(*environment, config, cargo_config_host(config), library_path);
    g_auto(GStrv) targets = chosen_targets(words, config);
    for (char **target = targets; target && *target; target++)
        *environment = add_runner(*environment, config, *target, library_path);
    return true;
}
