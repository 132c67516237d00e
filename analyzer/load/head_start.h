/*
 * How far a running process can be read so that the result will be that of its finished log, and whether that
 * has come true.
 *
 * What a reading from outside counts for depends on the recorder's next one. So a head start always stops at
 * one of the recorder's readings. What else a pass takes from the whole log, such as that the program never
 * pauses the recording, is assumed to stay as it is, and is checked.
 */
#pragma once

#include "analyzer/log/log_reader.h"

typedef struct {
    uint64_t start_ns; /* these two are what is assumed */
    uint64_t traits;
    uint64_t known_ns; /* of the recorder's last reading, as of a refresh */
    gint64 known_us;   /* when that was */
    uint64_t goal_ns;  /* of the reading to stop at */
    uint64_t stop_ns;  /* of the last that was reached */
} HeadStart;

/* Whether a process can have one, and is worth its memory beside so many others. */
bool head_start_is_due(const LogInfo *log, const LogProcess *process, unsigned other_count);

HeadStart head_start_make(const LogInfo *log, const LogProcess *process);

/* Moves the goal. Call it once after each refresh of the log. */
void head_start_extend(HeadStart *start, const LogProcess *process, bool has_threads);

static inline bool head_start_is_at_goal(const HeadStart *start)
{
    return start->stop_ns >= start->goal_ns;
}

/* Takes each batch that is read, also once the log is finished. Returns false if it was due earlier. */
bool head_start_note(HeadStart *start, const Batch *batch);

/* Whether what was assumed is still what the log says. */
bool head_start_holds(const HeadStart *start, const LogInfo *log, const LogProcess *process);
