/* The patterns by which a user names code: paths, functions or modules, as globs or plain prefixes. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/* Splits at commas, trims, and expands "~/", "./" and "../". Takes NULL; free with g_strfreev. */
char **code_patterns_parse(char *const *typed);

/* The length of the longest pattern that matches the location or its module; 0 if none does. */
size_t code_patterns_match(char *const *patterns, const Location *location, const char *module_path);
