/* Reads a member's memory, and writes to the logs what is worth knowing of it. */
#pragma once

#include "companion/watch/member.h"
#include "companion/watch/process_memory.h"

/* Whether the totals have changed since they were read or written; or, if `may_repeat`, are old. */
bool member_needs_reading(const Member *member, uint64_t now_ns, bool may_repeat);

/* Returns the PSS, or 0 if that is unknown. */
uint64_t member_read(Member *member, ReadDepth depth);

/* The CPU time that a reading deeper than the totals is likely to take. */
uint64_t member_deep_cost_ns(const Member *member);

/* How overdue a deep reading is. It is due from 1 on, and sooner the more RSS has changed. */
double member_deep_urgency(const Member *member, uint64_t now_ns);

/* Writes the program's peak so far, if it takes no readings. */
void member_write_state(Member *member);

/* Writes the end of its program, unless the recorder has. `end` is LOG_END_NONE if it is not known how. */
void member_write_end(Member *member, EndPayload end);
