/* Steps from one chunk's header to the next. */
#include "analyzer/log/log_tail.h"

#include "analyzer/log/log_file.h"
#include "analyzer/log/log_scan.h"
#include "preload/format/file_io.h"
#include "preload/format/ring.h"

#include <glib.h>

enum { LONGEST_STALL_US = 500000 };

typedef struct {
    ChunkHeader header;
    union {
        ProcessPayload process;
        EndPayload end;
        ChildPayload child;
    };
} ChunkStart;

static size_t wanted_bytes(uint32_t kind)
{
    return kind == CHUNK_PROCESS || kind == CHUNK_END || kind == CHUNK_CHILD ? log_least_payload_bytes(kind)
                                                                             : 0;
}

/* The header is read twice, because a writer may have finished it while we copied it. */
static bool read_start(int fd, uint64_t place, uint64_t most_bytes, ChunkStart *start)
{
    const ChunkHeader *header = &start->header;
    uint32_t magic = 0;
    if (!log_read_at(fd, &magic, sizeof magic, place) || (magic != CHUNK_SEALED && magic != CHUNK_OPEN) ||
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
            Stretch rest = {tail->offset + LOG_CHUNK_ALIGNMENT, header->end_offset};
            tail->offset = log_scan_search(fd, 0, header, rest, &(uint64_t){0});
        }
        tail->stalled_us = 0;
    }
}
