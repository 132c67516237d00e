/* Steps from one chunk's header to the next. */
#include "analyzer/log/log_tail.h"

#include "preload/format/file_io.h"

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

static uint64_t find_magic(int fd, uint64_t offset, uint64_t end_offset)
{
    uint64_t words[SEARCH_WORDS];
    while (offset + sizeof *words <= end_offset) {
        size_t count = MIN(SEARCH_WORDS, (end_offset - offset) / sizeof *words);
        if (!log_read_at(fd, words, count * sizeof *words, offset))
            break;
        for (size_t i = 0; i < count; i++, offset += sizeof *words)
            if (is_magic((uint32_t)words[i]))
                return offset;
    }
    return end_offset;
}

/* The header is read twice, because a writer may have finished it while we copied it. */
static bool read_start(int fd, uint64_t offset, uint64_t end_offset, ChunkStart *start)
{
    const ChunkHeader *header = &start->header;
    uint32_t magic = 0;
    if (!log_read_at(fd, &magic, sizeof magic, offset) || !is_magic(magic) ||
        !log_read_at(fd, start, MIN(sizeof *start, end_offset - offset), offset))
        return false;
    return header->kind && chunk_span_bytes(header->payload_bytes) <= end_offset - offset &&
           header->payload_bytes >= wanted_bytes(header->kind) &&
           (magic == CHUNK_SEALED || !wanted_bytes(header->kind));
}

void log_tail_read(LogTail *tail, int fd, uint64_t end_offset, bool may_wait, TailVisitor visit,
                   void *context)
{
    tail->offset = MAX(tail->offset, LOG_FIRST_CHUNK_OFFSET);
    while (tail->offset + sizeof(ChunkHeader) <= end_offset) {
        ChunkStart start = {0};
        if (read_start(fd, tail->offset, end_offset, &start)) {
            if (wanted_bytes(start.header.kind))
                visit(&start.header, &start.process, context);
            tail->offset += chunk_span_bytes(start.header.payload_bytes);
        } else {
            tail->stalled_us = tail->stalled_us ? tail->stalled_us : g_get_monotonic_time();
            if (may_wait && g_get_monotonic_time() - tail->stalled_us < LONGEST_STALL_US)
                return;
            tail->offset = find_magic(fd, tail->offset + LOG_CHUNK_ALIGNMENT, end_offset);
        }
        tail->stalled_us = 0;
    }
}
