/* Finds a file that is installed with the command: the recorder, the player or the server. */
#pragma once

#include <glib.h>

/* Looks beside the command (a build tree), then relative to it (an installation, moved or not). */
char *installed_file_find(const char *name, const char *folder, GError **error);
