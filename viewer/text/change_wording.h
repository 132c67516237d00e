/* Changes and the outcomes of a check in words, shared by the text and the Markdown. */
#pragma once

#include "analyzer/base/units.h"
#include "analyzer/compare/gate.h"

/* A run's total: "-" for an unknown RSS, and with ">=" for a lower bound. */
Label label_total(const Digest *digest, Figure figure);

Label label_change(Figure figure, uint64_t before, uint64_t after); /* +1,200, -3.5 MiB, or "-" for none */
Label label_percent_change(uint64_t before, uint64_t after); /* +11%, -0.004%; empty from 0 or for none */

/* Whether both runs know this total. */
bool comparison_has_total(const Comparison *comparison, Figure figure);

/* Names lines by as little of their paths as tells the files of some runs apart. */
typedef struct {
    GHashTable *names; /* path to the end of it */
} Places;

/* `before` may be NULL. The runs must outlive the result. */
Places places_make(const Digest *before, const Digest *after);
void places_clear(Places *places);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Places, places_clear)

/* The caller frees each of these. */
char *places_name(const Places *places, const DigestLine *line); /* "parse.c:12", or else the function */
char *wording_change_place(const Places *places, const Change *change);
char *wording_change_counts(const Comparison *comparison, size_t shown); /* "3 lines changed, 12 did not" */
char *wording_outcome(const Gate *gate, const Outcome *outcome);
char *wording_culprit_amount(const Outcome *outcome, const Culprit *culprit);
char *wording_gate_result(const Gate *gate);

/* Whether both runs were scanned, and either has some bytes of FIGURE_LOST or a figure after it. */
bool comparison_has_waste(const Comparison *comparison, Figure figure);
