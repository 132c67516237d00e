/* Makes a Profile from the batches of one process after another. It reads no log itself. */
#pragma once

#include "analyzer/profile/profile.h"

typedef struct ProfileBuilder ProfileBuilder;

/* Borrows `options`. */
ProfileBuilder *profile_builder_new(const ProfileOptions *options);
void profile_builder_free(ProfileBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProfileBuilder, profile_builder_free)

/* The profile so far: for its stack table, and to add what the batches do not tell. */
Profile *profile_builder_profile(ProfileBuilder *builder);

/* Starts on a process of a log that began `offset_ns` into its run. Feed its batches to the result. */
Replay *profile_builder_begin_process(ProfileBuilder *builder, const LogInfo *log, const LogProcess *process,
                                      uint64_t offset_ns);

/* Adds what the replay has seen, unless the process never ran within the range. */
void profile_builder_end_process(ProfileBuilder *builder, const LogInfo *log, const LogProcess *process);

/* Adds a sentence to the warnings, once. A loss also makes the profile incomplete. */
void profile_builder_warn(ProfileBuilder *builder, bool is_loss, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Hands over the profile. Fails if the range names an unknown phase, or no process ran within it. */
Profile *profile_builder_finish(ProfileBuilder *builder, GError **error);

/*
 * For processes that are read side by side, and so not for rows by thread. The first hands over the replay
 * that was just begun. The second ends such a replay's process, as far as it has come.
 */
Replay *profile_builder_detach_replay(ProfileBuilder *builder);
void profile_builder_add_replay(ProfileBuilder *builder, Replay *replay, const LogInfo *log,
                                const LogProcess *process);

/* A copy to add unfinished replays to, and finish. Its profile must be freed before the original builder. */
ProfileBuilder *profile_builder_snapshot(const ProfileBuilder *builder);
