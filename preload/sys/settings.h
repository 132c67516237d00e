/* What the environment asks of the recorder, and the variable that ties a run's processes together. */
#pragma once

#include "preload/format/attach.h"
#include "preload/sys/compiler.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char directory[PATH_MAX]; /* absolute */
    uint64_t max_size_bytes;
    uint64_t keep_bytes;            /* 0 unless a companion is to bound the log */
    uint64_t sample_interval_bytes; /* 0 for an exact run */
    uint64_t run_id;
    uint32_t announcing_pid; /* the process that prints the closing line, or 0 */
    bool is_new_run;
} Settings;

extern INTERNAL Settings settings;

/* Warns of values that it cannot read, and uses the defaults for them. Call it inside deep_run(). */
void settings_read(void);

/*
 * Whether this is one of Cargo's programs, or was started by one, in a run under Cargo. It tells its
 * children.
 */
bool settings_leave_out_cargo(void);

/* For an attach, which takes nothing from the environment and says nothing on standard error. */
void settings_adopt(const AttachRequest *request);

/* Puts HEAPPROF_RUN into the environment of a run's first process, without calling malloc. */
void settings_export_run(void);

/* These work before libc has started, when getenv does not. */
char **settings_arguments(void);
char **settings_environment(void);

/* The value of NAME in `environment`, which may be NULL, given "NAME="; NULL if unset or empty. */
const char *settings_value(char *const *environment, const char *prefix);

enum { SETTINGS_MAX_CHILD_VARIABLES = 5 };

/* How many entries settings_pass_on() needs room for, or 0 if the environment names a run already. */
size_t settings_room_to_pass_on(char *const *environment);

/* Copies an environment to `room`, with the run and the settings that it lacks. */
char *const *settings_pass_on(char *const *environment, char **room);
