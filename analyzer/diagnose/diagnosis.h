/* Why the lead process's RSS is what it is: one verdict, and findings in figures and in words. */
#pragma once

#include "analyzer/diagnose/finding.h"
#include "analyzer/profile/profile.h"

typedef struct {
    Cause verdict;
    char *summary;          /* the first finding's, or why there is nothing to fix */
    GArray *findings;       /* Finding: the one behind the verdict, then the rest by size; none if healthy */
    const RssPoint *moment; /* the last reading before teardown; NULL if the log has no reading */
    bool is_before_teardown;
    GPtrArray *maps; /* RssPoint: a few with a census that tell the story, by time */
} Diagnosis;

/* Borrows the profile. */
Diagnosis *diagnosis_new(const Profile *profile);
void diagnosis_free(Diagnosis *diagnosis);
