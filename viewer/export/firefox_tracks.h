/* Shares a profile's cohorts out among the tracks that the Firefox Profiler shows as threads. */
#pragma once

#include "viewer/export/format.h"

typedef struct {
    const ProfileProcess *process;
    const char *name;
    uint32_t tid;
    bool is_main;    /* the first track of its process */
    GArray *cohorts; /* Cohort, by birth and then by stack, which is a NodeId of the export's tree */
} FirefoxTrack;

typedef struct {
    GArray *tracks; /* FirefoxTrack; the first is the lead process's */
    uint64_t slice_ns;
} FirefoxTracks;

/* The busiest threads get a track each, and the rest share one. */
FirefoxTracks firefox_tracks_make(const Export *export);
