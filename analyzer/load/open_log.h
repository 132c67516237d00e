/* A log that the loader has not yet read to its end, and the processes of it that are being read. */
#pragma once

#include "analyzer/load/head_start.h"
#include "analyzer/load/pass.h"

typedef struct {
    uint32_t index;
    LogReader *reader;
    Pass *pass;
    HeadStart head_start; /* all zeroes unless it had one */
} OpenProcess;

typedef struct OpenLog {
    char *path;
    uint64_t file_offset;
    uint64_t offset_ns;
    LogFile *file;       /* NULL until its first turn */
    gint64 refreshed_us; /* when this round looked at it; 0 if it has not yet */
    gint64 written_us;   /* when it was last seen to have a writer, if the run is followed */
    GQueue processes;
    GList *next_process;      /* of this round */
    uint32_t process_count;   /* how many of its processes have been considered */
    guint symbol_chunk_count; /* how many have been taken */
    uint64_t event_count;
    GHashTable *finished; /* the numbers of the processes that are in the result; NULL for none */
    bool has_match;
    bool has_user_code;
    bool is_left;            /* its head starts have gone as far as they can */
    struct OpenLog *earlier; /* the same log as a head start has read it; owned, and may be NULL */
} OpenLog;

/* Takes NULL too. */
void open_log_free(void *log);

static inline const LogProcess *open_log_process(const OpenLog *log, uint32_t index)
{
    return &g_array_index(log_file_info(log->file)->processes, LogProcess, index);
}

/* Starts to read a process. The caller puts it among the log's. */
OpenProcess *open_process_new(const OpenLog *log, uint32_t index, PassContext *context);

/* Moves a process's link out, once it is in the result, and frees it. */
void open_log_finish_process(OpenLog *log, GList *link);
bool open_log_has_finished(const OpenLog *log, const LogProcess *process);

/* Closes the file, so that its next turn reads all unfinished processes from their start. */
void open_log_start_over(OpenLog *log);

/* The link of the open process that the log knows by this number, or NULL. */
GList *open_log_find(const OpenLog *log, uint32_t number);

/* Whether nothing more can come. */
bool open_log_is_final(const OpenLog *log);
bool open_log_has_final(const OpenLog *log, const OpenProcess *open);

/* Whether the process that forked this one is open. */
bool open_log_has_parent_of(const OpenLog *log, const LogProcess *process);

/* After a refresh: moves the goals of its head starts, or those of its earlier self. False if one is spoilt.
 */
bool open_log_review_head_starts(OpenLog *log, bool had_user_code);

/* Gives a log's head starts to the same log among others, and takes it. Returns false if that is missing. */
bool open_log_hand_over(OpenLog *early, const GQueue *logs);

/* Whether a mapping of `maker` may be inherited by a fork whose head start has begun without it. */
bool open_log_has_early_heir(const OpenLog *log, const OpenProcess *maker, const Batch *batch);
