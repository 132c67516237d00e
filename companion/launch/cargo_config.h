/* What Cargo's own configuration says, asked of the very cargo that the user runs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct CargoConfig CargoConfig;

/* `command` is the user's whole cargo command; its toolchain and --config options apply. Never fails. */
CargoConfig *cargo_config_load(char **command);
void cargo_config_free(CargoConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CargoConfig, cargo_config_free)

/* The host's target triple, or NULL if cargo did not run. */
const char *cargo_config_host(const CargoConfig *config);

/* The words of a setting such as "build.target" or "alias.rr", or NULL. */
char **cargo_config_words(const CargoConfig *config, const char *key);

/* The runner that the configuration files give a target, by name or by a cfg() table, or NULL. */
char **cargo_config_runner(const CargoConfig *config, const char *target);

/* A `[profile.NAME]` setting as the configuration or the workspace's manifest spells it, or NULL. */
char *cargo_config_profile_setting(const CargoConfig *config, const char *profile, const char *name);

/* Every value of `--option VALUE` and `--option=VALUE` that comes before any `--`. */
char **cargo_option_values(char **words, const char *option);

/* Splits at white space, as Cargo does with a command that is given as one string. */
char **cargo_split_words(const char *text);
