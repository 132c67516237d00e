/* One allocator as one process ran it: its version and its settings. */
#pragma once

#include "analyzer/profile/profile.h"

typedef struct {
    const Allocator *allocator;
    char version[32];          /* "" if unknown */
    const char *settings;      /* as in ProfileProcess */
    const char *list_variable; /* that holds many options, as MALLOC_CONF does; NULL if there is none */
} AllocatorSetup;

/* An option and the value that is wanted. It has a variable of its own, a key in the list, or both. */
typedef struct {
    const char *variable;
    const char *key;
    const char *value;
} Setting;

/* The result borrows from the process. */
AllocatorSetup setup_of(const ProfileProcess *process, const Allocator *allocator);

/* False if the version is unknown. */
bool setup_is_at_least(const AllocatorSetup *setup, const char *version);

/*
 * What the environment gave the option at the start; true is 1. It is unknown if nothing was given, though
 * the program may have set the option by a call.
 */
bool setup_number(const AllocatorSetup *setup, const Setting *setting, int64_t *number);

bool setup_has(const AllocatorSetup *setup, const Setting *setting);

/*
 * "set MALLOC_CONF=a:1,b:2" or the like, for those of the settings that are not in force; NULL if all are.
 * A NULL ends the list. The caller frees the result.
 */
char *setup_advise(const AllocatorSetup *setup, const Setting *const *settings);
