/* Steps from one chunk's header to the next. */
#include "analyzer/log/log_tail.h"

#include "analyzer/log/log_file.h"
#include "preload/format/file_io.h"
#include "preload/format/ring.h"

#include <glib.h>

enum { LONGEST_STALL_US = 500000, SEARCH_WORDS = 2048 };

typedef struct {
    ChunkHeader header;
    union {
        ProcessPayload process;
        EndPayload end;
        ChildPayload child;
    };
} ChunkStart;

static bool is_magic(uint32_t word)
{
    return word == CHUNK_SEALED || word == CHUNK_OPEN;
}

static size_t wanted_bytes(uint32_t kind)
{
    return kind == CHUNK_PROCESS ? sizeof(ProcessPayload)
           : kind == CHUNK_END   ? sizeof(EndPayload)
           : kind == CHUNK_CHILD ? sizeof(ChildPayload)
                                 : 0;
}

static uint64_t find_magic(int fd, const LogHeader *header, uint64_t offset)
{
    uint64_t words[SEARCH_WORDS];
    while (offset + sizeof *words <= header->end_offset) {
        uint64_t size_bytes = MIN(header->end_offset - offset, log_bytes_to_lap_end(header, offset));
        size_t count = MIN(SEARCH_WORDS, size_bytes / sizeof *words);
        if (!count || !log_read_at(fd, words, count * sizeof *words, log_place(header, offset)))
            break;
        for (size_t i = 0; i < count; i++, offset += sizeof *words)
            if (is_magic((uint32_t)words[i]))
                return offset;
    }
    return header->end_offset;
}

/* The header is read twice, because a writer may have finished it while we copied it. */
static bool read_start(int fd, uint64_t place, uint64_t most_bytes, ChunkStart *start)
{
    const ChunkHeader *header = &start->header;
    uint32_t magic = 0;
    if (!log_read_at(fd, &magic, sizeof magic, place) || !is_magic(magic) ||
        !log_read_at(fd, start, MIN(sizeof *start, most_bytes), place))
        return false;
    return header->kind && chunk_span_bytes(header->payload_bytes) <= most_bytes &&
           header->payload_bytes >= wanted_bytes(header->kind) &&
           (magic == CHUNK_SEALED || !wanted_bytes(header->kind));
}

/* Tells of every process, as the log's index knows it. */
static bool catch_up(LogTail *tail, const char *path, const LogHeader *header, TailVisitor visit,
                     void *context)
{
    g_autoptr(LogFile) file = log_file_open(path, NULL);
    const GArray *processes = file ? log_file_info(file)->processes : NULL;
    for (guint i = 0; processes && i < processes->len; i++) {
        const LogProcess *known = &g_array_index(processes, LogProcess, i);
        ProcessPayload start = {known->pid, known->parent_pid,
                                known->is_silent ? PROCESS_SILENT_FORK : known->is_fork};
        visit(&(ChunkHeader){.kind = CHUNK_PROCESS, .process = known->number, .time_ns = known->start_ns},
              &start, context);
        visit(&(ChunkHeader){.kind = CHUNK_END, .process = known->number, .time_ns = known->end_ns},
              &(EndPayload){known->end, known->end_code}, context);
    }
    tail->offset = file ? header->end_offset : tail->offset;
    return file;
}

void log_tail_read(LogTail *tail, const char *path, int fd, const LogHeader *header, bool may_wait,
                   TailVisitor visit, void *context)
{
    tail->offset = MAX(tail->offset, LOG_FIRST_CHUNK_OFFSET);
    if (tail->offset < header->dropped_offset && !catch_up(tail, path, header, visit, context))
        return;
    while (tail->offset + sizeof(ChunkHeader) <= header->end_offset) {
        ChunkStart start = {0};
        if (read_start(fd, log_place(header, tail->offset), header->end_offset - tail->offset, &start)) {
            if (wanted_bytes(start.header.kind))
                visit(&start.header, &start.process, context);
            tail->offset += chunk_span_bytes(start.header.payload_bytes);
        } else {
            tail->stalled_us = tail->stalled_us ? tail->stalled_us : g_get_monotonic_time();
            if (may_wait && g_get_monotonic_time() - tail->stalled_us < LONGEST_STALL_US)
                return;
            tail->offset = find_magic(fd, header, tail->offset + LOG_CHUNK_ALIGNMENT);
        }
        tail->stalled_us = 0;
    }
}
