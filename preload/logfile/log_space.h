/*
 * Manages the log file: creating it, unmapping it at exit and mapping it again. The
 * caller holds the writer's lock, inside deep_run().
 *
 * A log is either mapped, and written by stores, or plain. A plain log's header lies in memory that the
 * forked children share, and plain_output.h writes it and the chunks to the file.
 */
#pragma once

#include "preload/logfile/file_window.h"
#include "preload/logfile/storage.h"
#include "preload/logfile/writer_list.h"

/* The tail maps this much beyond the chunk that it was opened for. */
enum { LOG_TAIL_BYTES = 128 << 10 };

typedef struct {
    LogHeader *header;       /* NULL while the file is unmapped */
    LogHeader *plain_header; /* NULL if the log is mapped */
    Window start;            /* the header's page; for a plain log it only holds the lock */
    Window tail;             /* where this process wrote last */
    Window slots;            /* the first page of the slots; closed if the file has none */
    uint64_t size_bytes;
    uint64_t tail_claimed_bytes;
    uint64_t tail_lap_offset;
    LogStop stop_when_full;
    Storage storage;
    WriterEntry writer; /* unused if the storage keeps locks */
} LogSpace;

/* RLIMIT_FSIZE. Going past it would raise SIGXFSZ. */
uint64_t log_space_size_limit(void);

/* Returns 0 or a negative errno value. If a memory limit is the cause, `stop_when_full` says so. */
int log_space_create(LogSpace *space, const char *program_name, uint64_t start_monotonic_ns);

/* Before a fork: returns whether it has counted the child as a writer. */
bool log_space_expect_child(LogSpace *space);

/* In a forked child. `is_expected` is the result of log_space_expect_child(), if that was called. */
void log_space_after_fork(LogSpace *space, uint32_t pid, bool is_expected);

/* Unmaps the file and trims it if it has no other writer. Does nothing if it could not be opened again. */
void log_space_leave(LogSpace *space);

/* Unmaps the file for good. */
void log_space_drop(LogSpace *space);

/*
 * Makes this process a writer, if it is none, and maps the file. Call it before every write. Unless
 * `is_for_long`, a trimmed file then grows only by what is written.
 */
LogStop log_space_rejoin(LogSpace *space, bool is_for_long);

/* Notes in the file why the log stops. Returns false if another process has stopped it already. */
bool log_space_note_stop(LogSpace *space, LogStop reason, uint64_t time_ns);
