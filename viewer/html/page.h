/* Writes an analysis as one HTML file that needs no server and no network. */
#pragma once

#include "analyzer/compare/comparison.h"

#include <stdio.h>

typedef struct {
    bool with_source;
    const Analysis *whole_run;    /* where the analysis is of a range; else NULL */
    const Comparison *comparison; /* from a baseline to a digest of the analysis; may be NULL */
} PageOptions;

/* Asks for all that a page needs of an analysis. */
void page_prepare(LoadOptions *options);

/* Returns whether the page holds source text. */
bool page_print(FILE *stream, const Analysis *analysis, const PageOptions *options);
