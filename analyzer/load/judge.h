/*
 * Judges each process while its points and its own figures are at hand. Only the lead's are kept afterwards,
 * so memory does not grow with the points of a thousand workers.
 */
#pragma once

#include "analyzer/load/pass.h"

typedef struct {
    /*
     * `alone` is a profile of one process, with no threads or warnings, and only its busiest stacks. Of its
     * lines only those in `rows` have figures, and their lifetimes leave out the blocks that are still live.
     * Returns a g_rc_box.
     */
    void *(*judge)(const Profile *alone, const GArray *rows);
    /* Above 0 if the first process has the worse finding. The worst leads; of equals, the largest. */
    int (*compare)(const void *judgement, const void *other);
    GDestroyNotify release;
} Judge;

/*
 * `scratch` is an array of Row, all zeroes, that the calls share so that each costs only what its process
 * used.
 */
void *judge_process(const Judge *judge, const Pass *pass, const ProfileProcess *process, GArray *scratch);
