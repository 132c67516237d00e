/*
 * Shares the cells of a profile's histories out among the tracks that the Firefox Profiler shows as threads.
 */
#pragma once

#include "viewer/export/format.h"

/* The blocks of one node of the export's tree that were born in one bucket and ended in one. */
typedef struct {
    uint64_t born;
    uint64_t ended; /* or COHORT_LIVE */
    uint32_t node;
    uint64_t calls;
    uint64_t bytes;
} Cohort;

#define COHORT_LIVE UINT64_MAX

typedef struct {
    const ProfileProcess *process;
    const char *name;
    uint32_t tid;
    bool is_main;    /* the first track of its process */
    GArray *cohorts; /* Cohort, by birth and then by node */
} FirefoxTrack;

typedef struct {
    GArray *tracks; /* FirefoxTrack; the first is the lead process's */
    TimeAxis axis;
} FirefoxTracks;

/* The busiest threads get a track each, and the rest share one. */
FirefoxTracks firefox_tracks_make(const Export *export);
