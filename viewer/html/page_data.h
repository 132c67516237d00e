/*
 * The JSON that the page's script reads, written part by part; viewer/web/model/data.js describes it.
 * Whatever does not fit the limits is merged, never dropped, so every total stays exact.
 */
#pragma once

#include "analyzer/profile/profile.h"
#include "viewer/html/stack_tree.h"
#include "viewer/json/writer.h"

typedef struct {
    uint32_t nodes; /* of each tree */
    uint32_t lines;
    uint32_t owners; /* processes, and likewise threads */
    uint32_t buckets;
    uint32_t context_lines; /* of source, on either side of a line */
} PageLimits;

typedef struct {
    const Profile *profile;
    const Series *series;
    const double *weights; /* of the tracks */
    PageLimits limits;
    bool with_source;
    JsonWriter *json;
    /* The parts below fill these in, and each needs those of the parts before it. */
    IdMap owner_of_track;
    IdMap line_of_row;            /* plus one */
    uint32_t other_line;          /* stands for all the lines that were not kept */
    IdMap number_of_frame;        /* plus one */
    GArray *frames;               /* FrameId */
    GHashTable *location_numbers; /* plus one */
    GPtrArray *locations;         /* Location */
    guint line_location_count;    /* the first locations are the lines' */
} PageData;

/* Writes the processes, and the owners: the threads, and the pools of those that were not kept. */
void page_owners_write(PageData *data);

void page_lines_write(PageData *data);

/* The index of a row among the page's lines; -1 for ROW_NONE. */
static inline int64_t page_line_of_row(const PageData *data, RowId row)
{
    if (row == ROW_NONE)
        return -1;
    uint32_t number = id_map_get(&data->line_of_row, row);
    return number ? number - 1 : data->other_line;
}

/* With `keeps_lines`, stacks that are merged still tell their lines apart. */
void page_tree_write(PageData *data, const char *key, const StackTree *tree, bool keeps_lines);

/* Writes the findings, the parts of RSS and the maps of pages. */
void page_diagnosis_write(PageData *data);

/* Each gives the index that page_code_write will write it at. */
int64_t page_code_location(PageData *data, const Location *location);
int64_t page_code_frame(PageData *data, FrameId frame);

/* Writes the frames, the locations and the source text around them. Returns whether there was any. */
bool page_code_write(PageData *data);
