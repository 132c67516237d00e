/* heapprof export --format portable: one log that needs no binaries. */
#pragma once

#include "cli/profile_arguments.h"

/* Whether the options would leave out a part of the run, which this format cannot do. */
bool export_portable_is_narrowed(const LoadOptions *options);

/* Returns the exit status. */
int export_portable(const ProfileArguments *arguments, const char *path, bool with_source);
