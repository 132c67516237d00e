/* Changes and the outcomes of a check in words, shared by the text and the Markdown. */
#pragma once

#include "analyzer/base/units.h"
#include "analyzer/compare/gate.h"

/* A run's total: "-" for an unknown RSS, and with ">=" for a lower bound. */
Label label_total(const Digest *digest, Figure figure);

Label label_change(Figure figure, uint64_t before, uint64_t after); /* +1,200, -3.5 MiB, or "-" for none */
Label label_percent_change(uint64_t before, uint64_t after); /* +11%, -0.004%; empty from 0 or for none */

/* Maps the paths of some runs to as little of their ends as tells them apart. */
typedef GHashTable Places;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Places, g_hash_table_unref)

/* `before` may be NULL. The runs must outlive the result. */
Places *places_new(const Digest *before, const Digest *after);

/* The caller frees each of these. */
char *places_name(Places *places, const DigestLine *line); /* "parse.c:12", or else the function */
char *wording_change_place(Places *places, const Change *change);
char *wording_change_counts(const Comparison *comparison, size_t shown); /* "3 lines changed, 12 did not" */
char *wording_outcome(const Gate *gate, const Outcome *outcome);
char *wording_culprit_amount(const Outcome *outcome, const Culprit *culprit);
char *wording_gate_result(const Gate *gate);
