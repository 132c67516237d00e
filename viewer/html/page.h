/* Writes an analysis as one HTML file that needs no server and no network. */
#pragma once

#include "analyzer/diagnose/analysis.h"

#include <stdio.h>

/* The profile needs cells of changes. Returns whether the page holds source text. */
bool page_print(FILE *stream, const Analysis *analysis, bool with_source);
