/*
 * The numbers that the diagnosis decides by, each with its reason. docs/diagnosis.md states the rules that
 * they are part of. A "place" is a share of the process's work; see diagnose/work.h. The rules themselves
 * hold only one number: a half, for a majority or a midpoint.
 */
#pragma once

#include <stdint.h>

#define MIB ((uint64_t)1 << 20)

/* Words for a part of a whole */
#define MOST_SHARE (3.0 / 4) /* "most of it" */
#define LITTLE_SHARE (1 - MOST_SHARE)
#define SLIGHT_SHARE (1.0 / 16) /* it would not show in a sparkline of eight levels */
#define DRIFT_SHARE (1.0 / 64)  /* a large heap drifts by less than this, so that is no change */
#define DRIFT_BYTES (64 << 10)  /* nor is this in a small one: libc's own buffers come and go */
#define DRIFT_BLOCKS 64         /* as do the blocks of one request */
#define RSS_DRIFT_BYTES MIB     /* the kernel counts RSS in batches, and maps code ahead of its use */

/* What is worth a finding */
#define LARGE_BYTES (8 * MIB)       /* any process has about this much of code, stacks and slack */
#define LARGE_SHARE (1.0 / 4)       /* of RSS: getting less back rarely changes what a machine can run */
#define NOTABLE_SHARE (1.0 / 10)    /* of RSS: enough if it grows, or to list after another finding */
#define DOMINANT_SHARE (1.0 / 3)    /* of RSS, for padding and all free space, of which a quarter is usual */
#define LEAST_LEAK_BYTES (2 * MIB)  /* a leak has no bound, so a small one counts */
#define SURE_LEAK_BYTES (64 * MIB)  /* a leak of this size counts in any heap */
#define LEAST_RUN_NS 250000000      /* any tool grows for as long as it takes to read its input */
#define OWN_FINDING_SHARE (1.0 / 5) /* of a cause: a further line or caller with less gets no finding */
#define LINES_PER_CAUSE 3           /* more would not fit the first screen */

/* Work */
#define IDLE_SLOWDOWN 32  /* a stretch that works this many times slower than usual has next to no work */
#define PACE_NEIGHBOURS 2 /* intervals on each side; a stall slows no more than so many in a row */
#define BUSY_SHARE 0.5    /* of a stretch's time on a processor: with more, it did not wait for requests */
#define MOST_LOAD_WAITS 8 /* starting up and opening files wait about this often */
#define EPILOGUE_SHARE (1.0 / 8) /* of the work: a program that is ending still flushes and reports */

/* Growth */
#define THIRDS 3              /* the fewest parts of a stretch that show a start, a middle and an end */
#define START_UP_PLACE 0.1    /* growth before it is the program setting itself up */
#define SHORTEST_WINDOW 0.125 /* growth within less is one event, */
#define LONGEST_EVENT_NS 30000000000    /* unless it also lasts this long, as a leak that began late does, */
#define SHORTEST_LATE_WINDOW (1.0 / 64) /* and takes this much of the work */
#define LEAST_THIRD_SHARE 0.125  /* of a window's growth in each of its thirds; even growth has a third */
#define STEP_SHARE 0.02          /* of the growth: a smaller rise or fall is no step and no swing */
#define LEAST_REST 0.1           /* a shorter flat stretch proves nothing, and is no usual level */
#define PATIENCE 1.5             /* nor does one within this many times the longest earlier rest, or swing */
#define LAST_DOUBLING_PLACE 0.45 /* a container that doubled later than this has not yet had time to fill */
#define LEAST_DOUBLINGS 4        /* for each buffer; fewer may only be it finding its size */

/* Samples. Deviations are the standard ones of an estimate. */
#define NOISE_DEVIATIONS 5     /* sampling is that far off about once in a million lines */
#define CONFIRMED_DEVIATIONS 3 /* about once in a thousand: enough for growth that RSS shows too */
#define LIKELY_DEVIATIONS 2    /* once in forty: enough for a part of growth that is clear as a whole */
#define CERTAIN_INTERVALS 5    /* a block of this many is recorded 99 times in 100 */
#define FINER_SAMPLING 16      /* times as many samples leave a quarter of the noise */

/* Peaks */
#define SPIKE_RISE 0.5      /* above the usual level; a memory limit is seldom set with less room */
#define LEVEL_BAND 0.125    /* of a height: what is within it rests on the same level */
#define OFTEN_HIGH_TIME 0.4 /* of the run: a heap that is at its high for so long needs that room */
#define LEAST_CYCLES 3      /* fewer highs are events, and no rhythm */

/* Free space */
#define UNREUSED_FACTOR 4  /* gaps this many times the most that their line had live were not reused */
#define THINNED_SHARE 0.25 /* of a stack's live bytes: if it left such gaps, a pool would have them too */

/* Failures */
#define EPILOGUE_CALLS 1000 /* are enough to print a message and clean up */
#define EPILOGUE_SAMPLES 4  /* a sampled log cannot tell fewer from next to none */
#define CRASH_NS 2000000000 /* other threads go on allocating while one prints its last words */
#define EXIT_NS 10000000000 /* an error status may have any cause, so it must come soon as well */
#define ABSURD_BYTES ((uint64_t)1 << 40) /* no machine is likely to grant this, so the length is wrong */

/* Churn */
#define BRIEF_TICKS 8            /* a request's blocks are freed together, but within a millisecond */
#define FASTEST_PAIR_NS 20       /* an allocation and its free take at least this; timing cannot resolve it */
#define LEAST_CHURN_NS 10000000  /* nobody would notice a smaller saving */
#define CHURN_CPU_SHARE 0.1      /* of the CPU time: a smaller saving is lost in the noise of a timing */
#define FAULT_NS_PER_MIB 2000000 /* what the first touch of the heap's pages can add to the timed calls */
#define LEAST_TIMED_CALLS 8      /* fewer give no estimate of the time */
#define TIMING_ERROR 3           /* a call that is timed alone can look this many times as slow as it is */
#define PREEMPTED_SHARE 0.002    /* of the timed calls: the slowest are left out of any sum */
#define DISTURBED_SHARE 0.1      /* of them, at worst, on a busy machine */

/* Buffers that grow */
#define DOUBLING_SIXTEENTHS 30   /* of the old size: a header keeps many a doubling just short of twice */
#define SMALL_STEP_SIXTEENTHS 18 /* of the old size: with smaller steps the copying is quadratic */
#define REGULAR_SHARE (1.0 / 3)  /* of a line's calls: blocks of mixed sizes look like a step less often */
#define LEAST_MOVES 1.5          /* for each buffer: any two objects can look like one step */

/* Advice on a line */
#define MANY_CALLS 10000     /* avoiding fewer saves well under a millisecond */
#define MANY_STEPS 1000      /* a step copies its buffer, so it costs as much as ten calls */
#define MANY_SMALL_STEPS 100 /* and these copy it over and over */
#define MANY_BLOCKS 100000   /* the headers of fewer take under 2 MiB */
#define POOLED_BYTES 256     /* above this, a block's header and call are small beside it */
#define STACK_BYTES 1024     /* a buffer up to this fits any thread's stack */
