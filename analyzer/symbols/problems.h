/* What is wrong with the modules, as sentences for the user. */
#pragma once

#include <glib.h>

/* The gravest first. */
typedef enum {
    PROBLEM_WRONG_BINARY,
    PROBLEM_NO_LINES,
    PROBLEM_PARTIAL_LINES,
    PROBLEM_NEWER_SOURCE,
    PROBLEM_KIND_COUNT,
} ProblemKind;

typedef struct Problems Problems;

Problems *problems_new(void);
void problems_free(Problems *problems);

/* A sentence that is already there is not added again. */
void problems_add(Problems *problems, ProblemKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Valid UTF-8 with no control characters. The array lives as long as `problems`. */
const GPtrArray *problems_sentences(const Problems *problems);
