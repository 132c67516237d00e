/* Chooses the point of RSS that is judged. */
#pragma once

#include "analyzer/diagnose/evidence.h"

/* Sets the moment and what follows from it. */
void evidence_find_moment(Evidence *evidence);

/*
 * A process may idle for long after its last frees, with whatever they left. Moves the moment on to the end
 * of that time, if there is one.
 */
bool evidence_find_idle_moment(Evidence *evidence);

/*
 * Threads that end one by one, or a long epilogue, make a teardown that looks like work. Moves the moment
 * back to the end of a level of free space, mappings and stacks that held for most of the run, if there is
 * one.
 */
bool evidence_find_earlier_moment(Evidence *evidence);

/*
 * Where readings are sparse, the last one before teardown can be from before most of the growth. Moves the
 * moment on to the end, if RSS is far higher there and nothing explains that.
 */
bool evidence_find_later_moment(Evidence *evidence);
