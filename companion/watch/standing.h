/* Decides whether a member's program is recorded, and if so, where. */
#pragma once

#include "companion/watch/log_directory.h"
#include "companion/watch/member.h"

/* Starts on the program that the member is now. */
void standing_begin(Member *member);

/* Lets go of the program's log, which then hosts the facts on the next. */
void standing_end(Member *member);

/* Looks for its place in a log, and reads the logs as far as that takes. NULL if it has none, or has it. */
LoggedProcess *standing_look_up(const Member *member, LogDirectory *logs);

/* Whether the member is this process of a log, as far as the log was read. Takes NULL. */
bool standing_fits(const Member *member, const LoggedProcess *logged);

void standing_claim(Member *member, LoggedProcess *logged);

/* For a member that was looked up in vain. Unless `is_final`, a young one stays undecided. */
void standing_decide(Member *member, const Member *parent, LogDirectory *logs, bool is_final);

/* For an undecided program that has ended since it was last seen. */
void standing_decide_late(Member *member, LogDirectory *logs, bool has_execed);
