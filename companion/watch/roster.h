/*
 * The living processes of a run. It finds them, pairs each with its place in a log, and notices how they end.
 */
#pragma once

#include "companion/watch/keeper.h"
#include "companion/watch/log_directory.h"
#include "companion/watch/member.h"
#include "preload/format/outside.h"

typedef struct {
    pid_t pid;
    const char *directory;
    uint64_t run_id;
    bool is_cargo;    /* only recorded programs and their descendants count */
    bool is_attached; /* the run is this process and those that are added, which are older than it */
    KeepPlan keep;
} WatchPlan;

/* How the first process ended, as our wait for it tells. */
typedef struct {
    ReapedPayload said;
    uint64_t time_ns;
} FirstEnd;

typedef struct Roster Roster;

/* Borrows the logs. */
Roster *roster_new(const WatchPlan *plan, LogDirectory *logs);

/* Adds a process that ran before it was recorded, unless it is a member. */
void roster_add_older(Roster *roster, pid_t pid);

/* Takes a last look at all, and writes what is left to say. `end` is NULL if the process is not our child. */
void roster_close(Roster *roster, const FirstEnd *end);

/* The Members, in order of `due_ns`. A new one is due at once. */
GSequence *roster_members(const Roster *roster);
void roster_reschedule(Member *member, uint64_t due_ns);

/* NULL if it has ended, or never belonged. */
Member *roster_find(const Roster *roster, pid_t pid);

/* Looks for new processes, and for the logs of those that have none. */
void roster_search(Roster *roster);

/* Sees whether a member has ended or exec'd. Returns false if it has ended, and is freed. */
bool roster_check(Roster *roster, Member *member);

/* Whether its memory is its own and counts in the run: not so for Cargo, or for the child of a vfork. */
bool roster_should_read(const Roster *roster, const Member *member);
