/* What is known of an open log and where its chunks lie. Private to this folder. */
#pragma once

#include "analyzer/base/hash.h"
#include "analyzer/log/columns.h"
#include "analyzer/log/log_info.h"
#include "analyzer/log/parked_chunks.h"
#include "analyzer/log/reading_index.h"
#include "analyzer/log/stack_table.h"
#include "preload/format/events.h"

#include <string.h>

typedef struct {
    union {
        uint64_t offset;
        RawBuffer *snapshot; /* of a slot whose thread may overwrite it at any moment; owned */
    };
    uint64_t first_event;
    uint64_t time_ns;
    uint32_t event_count;
    bool is_open;      /* it may grow, so a refresh lists it anew */
    bool is_slot;      /* then the offset is a place in the file */
    bool is_unchecked; /* all of this is what its header says, and the checksum has not been compared */
    bool has_snapshot;
} EventsPlace;

typedef struct {
    uint32_t number;
    uint32_t position; /* among its process's */
    GArray *places;    /* EventsPlace, by first event and then by count */
} StreamIndex;

typedef struct {
    uint32_t number;               /* by which the log knows it */
    GPtrArray *streams;            /* StreamIndex, in order of discovery */
    GHashTable *streams_by_number; /* all but the first; NULL while there is no other */
    ReadingIndex readings;
    Columns *past; /* NULL unless a checkpoint has some of its events */
} ProcessIndex;

typedef struct {
    uint64_t start;
    uint64_t end;
} Stretch;

/* Chunks that lie only in memory are known by offsets from here on, which no file has. */
#define COPIES_FIRST_OFFSET ((uint64_t)1 << 61)

typedef struct {
    uint64_t number;        /* that the header named when the log was opened */
    uint64_t resume_offset; /* of the first chunk after it */
    uint32_t dropped_count; /* of the sealed chunks that it stands for */
    GArray *bundled;        /* the offsets of the chunks in its bundles, but for those of pasts */
    Columns stack_columns;  /* until they are parsed into the next two */
    Frame *frames;          /* their modules are the log's ids */
    StackNode *nodes;
    uint32_t frame_count;
    uint32_t node_count;
} CheckpointIndex;

typedef struct LogFile {
    LogInfo info;
    GStringChunk *strings; /* of `info`, except for its losses and what it borrows from the modules */
    int fd;
    uint64_t file_offset; /* where the log starts in a portable file; other offsets count from there */
    uint64_t size_bytes;
    LogHeader header;
    uint64_t horizon_ns; /* of a running log: later events may still lack ones that they follow */
    uint32_t refresh_count;

    uint64_t scanned_offset;
    GArray *unsettled; /* Stretch: open chunks, and room that was reserved but not yet written */
    ParkedChunks parked;
    bool defers_checks; /* see log_file_open_to_read() */
    GArray *sealed;     /* Stretch: each sound chunk of any kind, once; empty if checks are deferred */
    uint32_t sealed_count;
    uint64_t open_buffer_count;
    bool has_unsaved_events;
    uint64_t wasted_bytes; /* read for chunks that then failed their checksum */

    CheckpointIndex checkpoint;
    GHashTable *copies; /* by offset, as GBytes: bundled chunks, and old ones that may go while we read */
    uint64_t copied_bytes;
    uint64_t copying_end_offset; /* chunks before it are copied as they are scanned */
    bool is_being_folded;        /* by us, so nothing goes while we read */
    bool is_outrun;              /* see log_file.h */

    GPtrArray *process_indices;      /* ProcessIndex, parallel to info.processes */
    GHashTable *processes_by_number; /* to the position in those, plus one */
    GHashTable *processes_by_pid;    /* likewise, the latest */
    GHashTable *children_by_pid;     /* to the position in info.children, plus one */
    GHashTable *forking_pids;        /* a set */
    GHashTable *modules;             /* id to one of the next */
    GHashTable *distinct_modules;    /* a set; each fork gives new ids to the modules that it meets */
    uint32_t program_module;
} LogFile;

void log_index_init(LogFile *file);
void log_index_clear(LogFile *file);

/* Indexes a chunk whose payload is sound. For events, the payload need only hold the EventsHeader. */
void log_index_add(LogFile *file, uint64_t offset, const ChunkHeader *chunk, const void *payload);

/* Indexes packed events by their headers alone. Returns false if they must be checked first. */
bool log_index_add_unchecked(LogFile *file, uint64_t offset, const ChunkHeader *chunk,
                             const EventsHeader *header);

/* Indexes a slot's events. `snapshot` is NULL, or a copy of them that the index then owns. */
void log_index_add_slot(LogFile *file, uint64_t offset, const RawBuffer *start, RawBuffer *snapshot);

/* Call it after each scan. */
void log_index_settle(LogFile *file);

/* Adds a sentence to the losses, once. What looks like damage may only have been folded away meanwhile. */
void log_index_note_loss(LogFile *file, const char *sentence);
void log_index_note_damage(LogFile *file);

/* Whether the chunk at an offset may have been folded away by now. */
bool log_index_is_dropped(const LogFile *file, uint64_t offset);

/* As log_place(), and for parked chunks too. */
uint64_t log_index_place(const LogFile *file, uint64_t offset);

/* Reads exactly so many bytes from a place. */
bool log_index_read(const LogFile *file, uint64_t place, void *data, size_t size_bytes);

/* Reads a sealed or a raw chunk, header and all, into `chunk`; false if it is not there or not sound. */
bool log_index_load(const LogFile *file, uint64_t offset, GByteArray *chunk);
bool log_index_load_at(const LogFile *file, uint64_t place, GByteArray *chunk);

/* The header of a chunk, unchecked; all zeros if it cannot be read. */
ChunkHeader log_index_peek(const LogFile *file, uint64_t offset);

/* Keeps a chunk in memory for log_index_load(). Returns its offset, which is a new one for 0. */
uint64_t log_index_keep_copy(LogFile *file, uint64_t offset, const ChunkHeader *chunk);

size_t log_least_payload_bytes(uint32_t kind);

/* Keeps the string at *cursor, which ends with a NUL or at `end`, and moves *cursor past it. */
static inline char *log_index_take_string(LogFile *file, const char **cursor, const char *end)
{
    size_t length = strnlen(*cursor, (size_t)(end - *cursor));
    char *string = g_string_chunk_insert_len(file->strings, *cursor, (gssize)length);
    *cursor += length + (*cursor + length < end);
    return string;
}
