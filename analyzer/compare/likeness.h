/* How much two lines of different builds look like the same one. Each is from 0 to LIKENESS_FULL. */
#pragma once

#include "analyzer/compare/digest.h"

enum { LIKENESS_FULL = 100 };

/* The share of names, numbers and operators that two source texts have in common. Comments are left out. */
unsigned likeness_of_text(const char *first, const char *second);

/* By calls, block size and library call. Full only for lines that allocate, and whose figures are equal. */
unsigned likeness_of_figures(const DigestLine *first, const DigestLine *second);
