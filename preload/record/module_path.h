/* The path of a loaded module's file, as the log gives it. */
#pragma once

#include "preload/sys/text.h"
#include "preload/unwind/modules.h"

void module_path_add(Text *path, const LoadedModule *module);
