/* The heaps of CPython, V8 and HotSpot, which are mappings. Only the runtime can tell what is in them. */
#pragma once

#include "analyzer/diagnose/evidence.h"

/* Whether a line's mappings are the heap of a runtime. */
bool runtime_heap_owns(const Evidence *evidence, const LineLevel *line);
