/*
 * The JSON that the page's script reads, written part by part; viewer/web/model/data.js describes it.
 * Whatever does not fit the limits is merged, never dropped, so every total stays exact.
 */
#pragma once

#include "analyzer/diagnose/analysis.h"
#include "analyzer/profile/call_tree.h"
#include "viewer/json/writer.h"

typedef struct {
    uint32_t nodes; /* of each tree */
    uint32_t lines;
    uint32_t threads; /* and likewise processes */
    uint32_t buckets;
    uint32_t context_lines; /* of source, on either side of a line */
} PageLimits;

/* The tracks of all the histories are numbered one process after another. */
typedef struct {
    Track track;
    uint32_t process;
    double weight;
    uint32_t total; /* indexes the view's stacks, plus one; 0 if it has no stack there */
} PageTrack;

typedef struct {
    const Profile *profile;
    const View *view;
    const Diagnosis *diagnosis;
    History **histories; /* of each process, all on one axis */
    GArray *tracks;      /* PageTrack */
    PageLimits limits;
    bool with_source;
    JsonWriter *json;
    /* The parts below fill these in, and each needs those of the parts before it. */
    IdMap thread_of_track;
    IdMap line_of_row;            /* plus one */
    uint32_t other_line;          /* stands for all the lines that were not kept */
    GHashTable *location_numbers; /* plus one */
    GPtrArray *locations;         /* Location */
    guint line_location_count;    /* the first locations are the lines' */
} PageData;

static inline const PageTrack *page_track(const PageData *data, uint32_t index)
{
    return &g_array_index(data->tracks, PageTrack, index);
}

/* Writes the processes and the threads, and pools of those that were not kept. */
void page_threads_write(PageData *data);

void page_lines_write(PageData *data);

/* The index of a row among the page's lines; -1 for ROW_NONE. */
static inline int64_t page_line_of_row(const PageData *data, RowId row)
{
    if (row == ROW_NONE)
        return -1;
    uint32_t number = id_map_get(&data->line_of_row, row);
    return number ? number - 1 : data->other_line;
}

/* Writes as much of a grown tree as the limits allow. Towards callers, merged stacks still tell their lines
 * apart. */
void page_tree_write(PageData *data, const char *key, const CallTree *tree);

/* Writes the findings, the parts of RSS and the maps of pages. */
void page_diagnosis_write(PageData *data);

/* Gives the index that page_code_write will write it at. */
int64_t page_code_location(PageData *data, const Location *location);

/* Writes the locations and the source text around them. Returns whether there was any. */
bool page_code_write(PageData *data);
