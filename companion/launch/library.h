/* Finds libheapprof.so and names it in a way that LD_PRELOAD can carry. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *path;        /* absolute, with no space or colon */
    char *link_folder; /* the temporary folder that `path` is a link in, or NULL */
} Library;

bool library_find(Library *library, GError **error);

/* `is_in_use` leaves a link in place, for processes that outlive us and may start others. */
void library_release(Library *library, bool is_in_use);

/* Puts the library first in the environment's LD_PRELOAD, in place of any other copy of it. */
char **library_preload(char **environment, const char *library_path);
