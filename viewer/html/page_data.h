/*
 * The JSON that the page's script reads, written part by part; viewer/web/model/types.js describes it.
 * Whatever does not fit the limits is merged, never dropped, so every total stays exact.
 */
#pragma once

#include "analyzer/profile/call_tree.h"
#include "viewer/html/page.h"
#include "viewer/json/writer.h"

typedef struct {
    uint32_t nodes; /* of each tree */
    uint32_t lines; /* and likewise changes, and steps of the run's holders */
    uint32_t threads;
    uint32_t processes;
    uint32_t accounts; /* processes with their parts of RSS and a map */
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

/* Things that are written once and then named by index. Equal ones are the same pointer. */
typedef struct {
    GHashTable *numbers; /* plus one */
    GPtrArray *list;
} Numbering;

/* Adds the thing if it is new. -1 for NULL. */
int64_t numbering_index(const Numbering *numbering, const void *thing);

/* A process that the page tells apart. */
typedef struct {
    uint32_t index; /* among the profile's */
    Diagnosis *diagnosis;
    bool has_account; /* its parts of RSS and its maps are written */
} ListedProcess;

typedef struct {
    const Profile *profile;
    const View *view;
    const Diagnosis *diagnosis;
    PageOptions options;
    History **histories; /* of each process, all on one axis */
    GArray *tracks;      /* PageTrack */
    PageLimits limits;
    JsonWriter *json;
    /* The parts below fill these in, and each needs those of the parts before it. */
    GArray *listed;          /* ListedProcess; the page numbers them so, and its pools after them */
    IdMap number_of_process; /* a listed one's or its pool's */
    IdMap thread_of_track;
    IdMap line_of_row;         /* plus one */
    uint32_t other_line;       /* stands for all the lines that were not kept */
    Numbering locations;       /* page_code_write() writes them */
    guint line_location_count; /* the first locations are the lines' */
} PageData;

static inline const PageTrack *page_track(const PageData *data, uint32_t index)
{
    return &g_array_index(data->tracks, PageTrack, index);
}

static inline const ListedProcess *page_listed(const PageData *data, uint32_t number)
{
    return &g_array_index(data->listed, ListedProcess, number);
}

static inline bool page_lists_process(const PageData *data, uint32_t index)
{
    return id_map_get(&data->number_of_process, index) < data->listed->len;
}

/* Chooses the processes and writes them, and pools of the rest. */
void page_processes_write(PageData *data);

/* Writes the threads, pools of those that were not kept, and the tags. */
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

/* Writes a grown tree, within the limits. Towards callers, merged stacks still tell their lines apart. */
void page_tree_write(PageData *data, const char *key, const CallTree *tree);

/* Writes the verdict and findings of the run, and of each listed process. */
void page_diagnosis_write(PageData *data);

/* Writes what a process's RSS was made of, as "account": its parts over time, its maps and its mappings. */
void page_account_write(PageData *data, const ListedProcess *listed);

/* Writes "holders": the steps that retain most, and the roots of what is lost however small it is. */
void page_holders_write(PageData *data, const HolderTree *tree, size_t most_steps);

/* Writes a finding's holder as "holding", if it has one. */
void page_holding_write(PageData *data, const Holder *holder);

/* Writes the changes since the baseline, or null. */
void page_baseline_write(PageData *data);

/* Writes the locations and the source text around them. Returns whether there was any. */
bool page_code_write(PageData *data);
