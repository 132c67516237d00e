/* Why a run's memory is what it is: one verdict, and the findings of all its processes. */
#pragma once

#include "analyzer/diagnose/judgement.h"
#include "analyzer/diagnose/peak.h"

typedef struct {
    Cause verdict;
    char *summary; /* the first finding's, or why there is nothing to fix, or nothing can be said */
    /*
     * Finding: the lead's first, then the rest by size; none if healthy. Those of one kind and line in
     * several processes are one.
     */
    GArray *findings;
    bool is_unexplained;                /* a large part of the memory is, so no cause can be ruled out */
    const Judgement *const *judgements; /* of each of the profile's processes */
    /* The rest is of the lead. */
    const RssPoint *moment; /* the last reading before teardown; NULL if the log has no reading */
    bool is_before_teardown;
    RssPeak peak;    /* only if there is a moment */
    GPtrArray *maps; /* RssPoint: a few with a census that tell the story, by time */
} Diagnosis;

/* Borrows both. */
Diagnosis *diagnosis_new(const Profile *profile, const Judgement *const *judgements);

/* Of one process, as if it led alone. It has no moment unless the process kept its points. */
Diagnosis *diagnosis_of_process(const Diagnosis *of_run, const Profile *profile, uint32_t index);

void diagnosis_free(Diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)
