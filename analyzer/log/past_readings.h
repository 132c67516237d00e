/* Chooses the readings that a checkpoint keeps. Private to this folder. */
#pragma once

#include "analyzer/log/bundler.h"
#include "analyzer/log/log_index.h"

/*
 * Adds the readings of the waypoints, and the details from outside that they rest on. Returns false if one
 * could not be read.
 */
bool past_readings_add(Bundler *bundler, const LogFile *file, const ProcessIndex *index,
                       const GArray *waypoints);

/* Adds a reading as it is, with its details. */
bool past_readings_add_whole(Bundler *bundler, const LogFile *file, const ReadingPlace *place);
