/* Asks cargo for its configuration and reads the answers. */
#include "companion/launch/cargo_config.h"

#include "companion/launch/cargo_cfg.h"

#include <string.h>

typedef struct {
    GPtrArray *words; /* NULL-terminated */
    char *file;       /* the configuration file that it came from */
} Setting;

struct CargoConfig {
    char *cargo;
    char *toolchain; /* "+nightly", or NULL */
    char *host;
    GHashTable *settings; /* a dotted key without its quotes, to a Setting */
    char *manifest;       /* the text of the workspace's Cargo.toml */
};

char **cargo_option_values(char **words, const char *option)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    size_t length = strlen(option);
    for (; *words && !g_str_equal(*words, "--"); words++) {
        if (g_str_equal(*words, option) && words[1])
            g_strv_builder_add(values, *++words);
        else if (g_str_has_prefix(*words, option) && (*words)[length] == '=')
            g_strv_builder_add(values, *words + length + 1);
    }
    return g_strv_builder_end(values);
}

char **cargo_split_words(const char *text)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    return g_regex_split_simple("\\s+", stripped, G_REGEX_RAW, 0);
}

/* Returns the output of `TOOL [+toolchain] WORDS [OPTION VALUE]...`; an empty string if it fails. */
static char *ask(const CargoConfig *config, const char *tool, const char *words, const char *option,
                 char **values)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, tool);
    if (config->toolchain)
        g_strv_builder_add(builder, config->toolchain);
    g_auto(GStrv) split = cargo_split_words(words);
    for (char **word = split; *word; word++)
        g_strv_builder_add(builder, *word);
    for (; values && *values; values++) {
        g_strv_builder_add(builder, option);
        g_strv_builder_add(builder, *values);
    }
    g_auto(GStrv) command = g_strv_builder_end(builder);
    /* `cargo config get` is still unstable. The variable reaches only these questions, never the build. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "RUSTC_BOOTSTRAP", "1", TRUE);
    char *output = NULL;
    g_spawn_sync(NULL, command, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                 &output, NULL, NULL, NULL);
    return output ? output : g_strdup("");
}

static char *first_capture(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Reads a TOML key or scalar up to the first space or comma outside quotes, and drops the quotes. */
static char *take_token(const char **cursor)
{
    GString *token = g_string_new("");
    const char *at = *cursor + strspn(*cursor, " ");
    while (*at && *at != ' ' && *at != ',') {
        if (*at != '"' && *at != '\'') {
            g_string_append_c(token, *at++);
            continue;
        }
        char quote[] = {*at, *at, *at, '\0'};
        if (!g_str_has_prefix(at, quote))
            quote[1] = '\0';
        const char *start = at + strlen(quote);
        for (at = start; *at && !g_str_has_prefix(at, quote); at++)
            if (quote[0] == '"' && at[0] == '\\' && at[1])
                at++;
        g_autofree char *raw = g_strndup(start, (gsize)(at - start));
        g_autofree char *text = quote[0] == '"' ? g_strcompress(raw) : g_strdup(raw);
        g_string_append(token, text);
        at += *at ? strlen(quote) : 0;
    }
    *cursor = at;
    return g_string_free(token, FALSE);
}

static void setting_free(void *data)
{
    Setting *setting = data;
    g_ptr_array_unref(setting->words);
    g_free(setting->file);
    g_free(setting);
}

static void setting_add(Setting *setting, const char *text, bool is_list_item)
{
    g_autofree char *value = take_token(&text);
    g_auto(GStrv) words = is_list_item ? g_strdupv((char *[]){value, NULL}) : cargo_split_words(value);
    for (char **word = words; *word; word++)
        g_ptr_array_insert(setting->words, (int)setting->words->len - 1, g_strdup(*word));
    if (!setting->file)
        setting->file = first_capture("# (/.*)$", text);
}

/* The lines are `KEY = VALUE # FILE`, or `KEY = [` and then an indented `VALUE, # FILE` for each item. */
static void read_settings(CargoConfig *config, const char *listing)
{
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    Setting *setting = NULL;
    for (char **line = lines; *line; line++) {
        const char *cursor = *line;
        if (*cursor == ' ' && setting) {
            setting_add(setting, cursor, true);
            continue;
        }
        g_autofree char *key = take_token(&cursor);
        if (!g_str_has_prefix(cursor, " = "))
            continue;
        setting = g_new0(Setting, 1);
        setting->words = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(setting->words, NULL);
        g_hash_table_replace(config->settings, g_steal_pointer(&key), setting);
        if (cursor[3] != '[')
            setting_add(setting, cursor + 3, false);
    }
}

CargoConfig *cargo_config_load(char **command)
{
    CargoConfig *config = g_new0(CargoConfig, 1);
    config->cargo = g_strdup(command[0]);
    if (command[1] && command[1][0] == '+')
        config->toolchain = g_strdup(command[1]);

    g_autofree char *version = ask(config, config->cargo, "-vV", NULL, NULL);
    config->host = first_capture("^host: (\\S+)", version);

    g_auto(GStrv) overrides = cargo_option_values(command, "--config");
    g_autofree char *listing =
        ask(config, config->cargo, "-Zunstable-options config get --show-origin", "--config", overrides);
    config->settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, setting_free);
    read_settings(config, listing);

    g_auto(GStrv) manifests = cargo_option_values(command, "--manifest-path");
    g_autofree char *manifest =
        ask(config, config->cargo, "locate-project --workspace --message-format plain", "--manifest-path",
            manifests);
    if (!g_file_get_contents(g_strchomp(manifest), &config->manifest, NULL, NULL))
        config->manifest = g_strdup("");
    return config;
}

void cargo_config_free(CargoConfig *config)
{
    g_free(config->cargo);
    g_free(config->toolchain);
    g_free(config->host);
    g_hash_table_unref(config->settings);
    g_free(config->manifest);
    g_free(config);
}

const char *cargo_config_host(const CargoConfig *config)
{
    return config->host;
}

char **cargo_config_words(const CargoConfig *config, const char *key)
{
    const Setting *setting = g_hash_table_lookup(config->settings, key);
    return setting ? g_strdupv((char **)setting->words->pdata) : NULL;
}

static const Setting *runner_by_cfg(const CargoConfig *config, const char *target)
{
    g_auto(GStrv) facts = NULL;
    GHashTableIter settings;
    void *key, *setting;
    g_hash_table_iter_init(&settings, config->settings);
    while (g_hash_table_iter_next(&settings, &key, &setting)) {
        g_autofree char *condition = first_capture("^target\\.cfg\\((.*)\\)\\.runner$", key);
        if (!condition)
            continue;
        if (!facts) {
            const char *rustc = g_getenv("RUSTC");
            g_autofree char *listing = ask(config, rustc ? rustc : "rustc", "--print cfg", "--target",
                                           (char *[]){(char *)target, NULL});
            facts = g_strsplit(listing, "\n", -1);
        }
        if (cargo_cfg_holds(condition, facts))
            return setting;
    }
    return NULL;
}

char **cargo_config_runner(const CargoConfig *config, const char *target)
{
    g_autofree char *key = g_strdup_printf("target.%s.runner", target);
    const Setting *setting = g_hash_table_lookup(config->settings, key);
    if (!setting)
        setting = runner_by_cfg(config, target);
    if (!setting)
        return NULL;
    char **words = g_strdupv((char **)setting->words->pdata);
    if (words[0] && strchr(words[0], '/') && setting->file) {
        /* A relative path starts from the folder that holds .cargo/config.toml's folder. */
        g_autofree char *base = g_canonicalize_filename("../..", setting->file);
        g_autofree char *relative = words[0];
        words[0] = g_canonicalize_filename(relative, base);
    }
    return words;
}

char *cargo_config_profile_setting(const CargoConfig *config, const char *profile, const char *name)
{
    g_autofree char *key = g_strdup_printf("profile.%s.%s", profile, name);
    g_auto(GStrv) words = cargo_config_words(config, key);
    if (words)
        return g_strdup(words[0]);
    /*
     * Finds only a plain `[profile.NAME]` table. If we miss a setting, cargo rebuilds, but there are still
     * lines.
     */
    g_autofree char *escaped = g_regex_escape_string(profile, -1);
    g_autofree char *pattern = g_strdup_printf(
        "^\\[profile\\.%s\\].*\\n(?:(?!\\s*\\[).*\\n)*?\\s*%s\\s*=\\s*[\"']?([\\w-]+)", escaped, name);
    return first_capture(pattern, config->manifest);
}
