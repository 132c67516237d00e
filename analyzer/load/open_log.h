/* A log that the loader has not yet read to its end, and the processes of it that are being read. */
#pragma once

#include "analyzer/load/batch_queue.h"
#include "analyzer/load/head_start.h"

typedef struct {
    struct OpenLog *log;
    uint32_t index;
    LogReader *reader;
    Pass *pass;
    HeadStart head_start; /* all zeroes unless it had one */
    bool is_early;        /* that is still under way */
    bool is_spoilt;       /* it has read what a head start should have seen before */
    bool has_news;        /* it has read something since this was last cleared */
    BatchQueue *queue;    /* these three are set by parallel_passes.c */
    bool is_taken;
    bool is_read;
} OpenProcess;

typedef struct OpenLog {
    char *path;
    uint64_t file_offset;
    uint64_t offset_ns;
    LogFile *file;       /* NULL until its first visit */
    gint64 refreshed_us; /* when this round looked at it; 0 if it has not yet */
    gint64 written_us;   /* when it was last seen to have a writer, if the run is followed */
    GQueue processes;
    GList *next_process;      /* of this round */
    uint32_t process_count;   /* how many of its processes have been considered */
    guint symbol_chunk_count; /* how many have been taken */
    uint64_t event_count;     /* that were read; atomic */
    GHashTable *finished;     /* the numbers of the processes that are in the result; NULL for none */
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

/* Starts to read a process, or goes on from its head start, and puts it last among the log's. */
OpenProcess *open_log_add_process(OpenLog *log, uint32_t index, PassContext *context);

/* Feeds its pass with what can be read now. Returns false if the time ran out first. */
bool open_process_read(OpenProcess *process, gint64 deadline_us);

/* Moves a process's link out, once it is in the result, and frees it. */
void open_log_finish_process(OpenLog *log, GList *link);
bool open_log_has_finished(const OpenLog *log, const LogProcess *process);

/* Closes the file, so that its next visit reads all unfinished processes from their start. */
void open_log_start_over(OpenLog *log);

/* The link of the open process that the log knows by this number, or NULL. */
GList *open_log_find(const OpenLog *log, uint32_t number);

/* Whether nothing more can come. */
bool open_log_is_final(const OpenLog *log);
bool open_log_has_final(const OpenLog *log, const OpenProcess *open);

/* Whether the process that forked this one is open. */
bool open_log_has_parent_of(const OpenLog *log, const LogProcess *process);

/*
 * After a refresh: moves the goals of its head starts, or those of its earlier self. False if one is spoilt.
 */
bool open_log_review_head_starts(OpenLog *log, bool had_user_code);

/* Gives a log's head starts to the same log among others, and takes it. Returns false if that is missing. */
bool open_log_hand_over(OpenLog *early, const GQueue *logs);
