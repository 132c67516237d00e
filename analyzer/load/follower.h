/*
 * Follows a run that is still going, in rounds. A round finds the run's new logs and processes, and reads
 * what has been written since the last one. No event is read twice, and only running processes keep a heap in
 * memory.
 */
#pragma once

#include "analyzer/log/log_set.h"
#include "analyzer/profile/profile.h"

typedef struct {
    const char *const *paths; /* where `logs` were chosen from, and new ones may appear */
    bool all_runs;
    const char *process; /* as in LoadOptions */
} FollowOptions;

typedef struct Follower Follower;

/* Starts the first round on `logs`. Borrows both sets of options, which cannot ask for threads, series or
 * cohorts. */
Follower *follower_new(const LogSet *logs, const FollowOptions *follow, const ProfileOptions *options);
void follower_free(Follower *follower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_free)

/* Reads for about so long. Returns true if that ended the round; the next call then starts another. */
bool follower_read(Follower *follower, gint64 duration_us);

/* What share of the round is done, from 0 to 1. */
double follower_progress(const Follower *follower);

/* Whether anything has been read, or has ended, since the last snapshot. */
bool follower_has_news(const Follower *follower);

/* Whether every known log has been read to its end, and can grow no more. */
bool follower_is_done(const Follower *follower);

/* The profile as of the round that has just ended. Free it before the follower. */
Profile *follower_snapshot(Follower *follower, GError **error);
