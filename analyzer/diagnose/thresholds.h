/*
 * The numbers that the diagnosis decides by, each with its reason. docs/diagnosis.md states the rules that
 * they are part of. A "place" is a share of the process's work; see work.h.
 */
#pragma once

#include <stdint.h>

#define MIB ((uint64_t)1 << 20)

/* What is worth a finding */
#define LARGE_BYTES (8 * MIB)    /* any process has about this much of code, stacks and slack */
#define LARGE_SHARE (1.0 / 4)    /* of RSS: getting less back rarely changes what a machine can run */
#define NOTABLE_SHARE (1.0 / 10) /* of RSS: enough if it grows, or to list after another finding */
#define DOMINANT_SHARE                                                                                       \
    (1.0 / 3) /* of RSS, for waste of which a quarter is usual: padding, and all free space */
#define LEAST_LEAK_BYTES (2 * MIB)  /* a leak has no bound, so a small one counts */
#define LEAST_LEAK_SHARE (1.0 / 64) /* of RSS: a large heap drifts by less than this */
#define SURE_LEAK_BYTES (64 * MIB)  /* a leak of this size counts in any heap */
#define LEAST_RUN_NS 250000000      /* any tool grows for as long as it takes to read its input */
#define OWN_FINDING_SHARE                                                                                    \
    (1.0 / 5)                /* of a cause: a further line or caller with less gets no finding of its own */
#define MOST_SHARE (3.0 / 4) /* what "most of it" means */

/* Work */
#define IDLE_SLOWDOWN 32  /* a stretch that works this many times slower than usual has next to no work */
#define BUSY_SHARE 0.5    /* of a stretch's time on a processor: with more, it did not wait for requests */
#define MOST_LOAD_WAITS 8 /* starting up and opening files wait about this often */

/* Growth */
#define START_UP_PLACE 0.1       /* growth before it is the program setting itself up */
#define SHORTEST_WINDOW 0.125    /* growth within less is one event */
#define LEAST_THIRD_SHARE 0.125  /* of a window's growth in each of its thirds; even growth has a third */
#define STEP_SHARE 0.02          /* of the growth: a smaller rise or fall is no step and no swing */
#define LEAST_REST 0.1           /* a shorter flat end proves nothing */
#define PATIENCE 1.5             /* nor does one within this many times the longest earlier rest, or swing */
#define NOISE_DEVIATIONS 5       /* sampling is that far off about once in a million lines */
#define LAST_DOUBLING_PLACE 0.45 /* a container that doubled later than this has not yet had time to fill */

/* Peaks */
#define SPIKE_RISE 0.5      /* above the usual level; a memory limit is seldom set with less room */
#define LEVEL_BAND 0.125    /* of a peak's height: RSS within it rests on the usual level */
#define LEAST_REST_TIME 0.1 /* of the run at that level, or there is no usual level */
#define OFTEN_HIGH_TIME                                                                                      \
    0.4                /* of the run: a heap that keeps returning to its high for so long needs that room */
#define LEAST_CYCLES 3 /* fewer highs are events, and no rhythm */

/* Free space */
#define UNREUSED_FACTOR 4 /* gaps this many times the most that their line had live were not reused */

/* Churn */
#define BRIEF_TICKS 8 /* a request's blocks are freed together, but within a millisecond */
#define FASTEST_PAIR_NS                                                                                      \
    20 /* an allocation and its free take at least this, below what timing can resolve                       \
        */
#define LEAST_CHURN_NS 10000000 /* nobody would notice a smaller saving */
#define CHURN_CPU_SHARE 0.1     /* of the CPU time: a smaller saving is lost in the noise of a timing */
#define FAULT_NS_PER_KIB 2000   /* what the first touch of the heap's pages can add to the timed calls */
