/* Finds the programs that descend from a running process: those that are there, and those that come. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct Descendants Descendants;

/* The process's present program counts as known. This command and its children are left out. */
Descendants *descendants_new(pid_t pid);
void descendants_free(Descendants *descendants);

/*
 * The processes (pid_t) that are new, or have exec'd, since they were last returned; parents first. One that
 * has only just started or exec'd waits for a later call, since it may be about to exec or end.
 */
GArray *descendants_take_new(Descendants *descendants);
