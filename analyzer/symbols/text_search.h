/* Whether a text is anywhere in a program, be it in code that allocates or not. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/*
 * Looks in the paths and function names of every module of the stack table, inlined functions included, and
 * in the paths and text of their source files. It reads all of that, so ask only when a filter has matched
 * nothing.
 */
bool text_search_finds(Symbolizer *symbolizer, const char *text);
