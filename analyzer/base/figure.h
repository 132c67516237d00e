/* The one table of figures: what each is called in an option, a column, a sentence and a JSON field. */
#pragma once

#include "analyzer/base/units.h"

#include <stddef.h>

typedef enum {
    /* The main figures add up over stacks, so they can weigh a call tree and be inclusive. */
    FIGURE_CALLS,
    FIGURE_BYTES,
    FIGURE_PEAK, /* bytes held at the heap's peak */
    FIGURE_LIVE, /* bytes held at the end */

    FIGURE_RSS,      /* the peak of RSS; only a whole run has it */
    FIGURE_RETAINED, /* only a step of a holder has it */

    /* Only a row has these. */
    FIGURE_MAX_LIVE,
    FIGURE_GAIN, /* bytes live at the end, less those at the start; the one figure that can be negative */
    FIGURE_SIZE,
    FIGURE_LIFETIME,
    FIGURE_SHORT_LIVED,
    FIGURE_GROWTH,
    FIGURE_TIME,
    FIGURE_LOST, /* these three are known only from a scan */
    FIGURE_UNUSED,
    FIGURE_DUPLICATE,

    FIGURE_NONE,
} Figure;

/* The lengths of arrays that hold the main figures, and those and the RSS. */
enum { MAIN_FIGURE_COUNT = FIGURE_RSS, RUN_FIGURE_COUNT };

/* A bit for each figure. */
typedef unsigned FigureSet;
#define FIGURE_BIT(figure) (1U << (figure))
#define MAIN_FIGURES (FIGURE_BIT(MAIN_FIGURE_COUNT) - 1)
#define ROW_FIGURES ((FIGURE_BIT(FIGURE_NONE) - 1) & ~FIGURE_BIT(FIGURE_RSS) & ~FIGURE_BIT(FIGURE_RETAINED))

/* A word is NULL where no output needs it. */
typedef struct {
    const char *name;    /* what an option takes: "peak" */
    const char *field;   /* in JSON: "peak_bytes" */
    const char *column;  /* above a table's column: "at peak" */
    const char *total;   /* of a whole run: "peak heap" */
    const char *title;   /* of a flame graph: "Bytes at the heap peak" */
    const char *bencher; /* in Bencher Metric Format */
} FigureWords;

const FigureWords *figure_words(Figure figure);

/* The same, but unless `is_at_exit`, the live bytes are said to be "at end". */
const FigureWords *figure_words_at(Figure figure, bool is_at_exit);

/* Finds one of `choices` by its name, field, column or total, in any case. Returns FIGURE_NONE otherwise. */
Figure figure_parse(const char *text, FigureSet choices);

/* Writes "calls, bytes, peak or live" and the like, as far as there is room. */
void figure_list(FigureSet choices, char *list, size_t size_bytes);

/* The value of a main figure or of the RSS: a count for calls, and else a size. */
Label figure_label(Figure figure, uint64_t value);
