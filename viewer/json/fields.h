/* What several JSON outputs hold, each written in one way. docs/report.md lists the fields. */
#pragma once

#include "analyzer/diagnose/diagnosis.h"
#include "viewer/json/writer.h"

/* These add fields to the open object. `location` may be NULL. */
void json_put_main_figures(JsonWriter *json, const uint64_t figures[MAIN_FIGURE_COUNT]);
void json_put_location(JsonWriter *json, const Location *location, bool with_line);
void json_put_details(JsonWriter *json, const Profile *profile, const Diagnosis *diagnosis, const Row *row);
void json_put_finding(JsonWriter *json, const Profile *profile, const Finding *finding);

/* An array of the bins that are not empty: "calls", and under `floor_key` the least value times `unit`. */
void json_put_histogram(JsonWriter *json, const char *key, const Histogram *histogram, const char *floor_key,
                        uint64_t unit);

/* An array of the most RSS, or the most live bytes, in each bucket. */
void json_put_levels(JsonWriter *json, const char *key, const History *history, bool is_rss);

/* Its three fields, which are null for NULL. */
void json_put_waste(JsonWriter *json, const Waste *waste);

/* An object, or null if it has no steps. */
void json_put_holder(JsonWriter *json, const char *key, const Holder *holder);

/* An object, or null for NULL. */
void json_put_rss_point(JsonWriter *json, const char *key, const RssPoint *point);

/* An object, or null if there were none. */
void json_put_fork_copies(JsonWriter *json, const char *key, const Profile *profile,
                          const ForkCopies *copies);

/* The lead process's, as an array. */
void json_put_phases(JsonWriter *json, const Profile *profile, size_t most);

/* "peak": as a point, with the line that held most. */
void json_put_peak(JsonWriter *json, const Profile *profile, const Diagnosis *diagnosis);
