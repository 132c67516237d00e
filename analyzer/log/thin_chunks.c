/* Keeps the copies in a queue. A chunk's header, with its checksum, names it in any log. */
#include "analyzer/log/thin_chunks.h"

#include <glib.h>
#include <string.h>

enum { MOST_BYTES = 16 << 20, GROUP_EVENTS = 64 };

/* A bit for each of so many events of the whole chunk. */
typedef struct {
    uint64_t kept;
    uint64_t skipped_calls;
} Group;

typedef struct {
    ChunkHeader sealed;
    EventsHeader start;
    RawEvent *events;
    uint32_t count;
    Group groups[(RAW_MAX_EVENTS + GROUP_EVENTS - 1) / GROUP_EVENTS];
} Copy;

struct ThinChunks {
    GMutex mutex;
    GQueue copies; /* the oldest first */
    size_t size_bytes;
};

static size_t size_of(const Copy *copy)
{
    return sizeof *copy + copy->count * sizeof *copy->events;
}

static void copy_free(void *copy)
{
    g_free(((Copy *)copy)->events);
    g_free(copy);
}

ThinChunks *thin_chunks_new(void)
{
    ThinChunks *chunks = g_new0(ThinChunks, 1);
    g_mutex_init(&chunks->mutex);
    return chunks;
}

void thin_chunks_free(ThinChunks *chunks)
{
    g_queue_clear_full(&chunks->copies, copy_free);
    g_mutex_clear(&chunks->mutex);
    g_free(chunks);
}

/* Moves the events that stay to `*kept_end`. A reported block also tells where a pool lies, so its events all
 * do. */
static Group thin_group(const RawEvent *events, const bool *is_repeated, uint32_t count, RawEvent **kept_end)
{
    enum { CALL_KINDS = 1 << RAW_ALLOCATE | 1 << RAW_REALLOCATE };
    uint64_t skipped = 0;
    uint64_t calls = 0;
    for (uint32_t i = count; i-- > 0;) {
        skipped = skipped * 2 + (is_repeated[i] & !(events[i].head & RAW_ADDRESS_REPORTED));
        calls = calls * 2 + (CALL_KINDS >> raw_kind(events[i]) % 4 & 1);
    }
    Group group = {~skipped & UINT64_MAX >> (GROUP_EVENTS - count), skipped & calls};
    for (uint64_t left = group.kept; left; left &= left - 1)
        *(*kept_end)++ = events[__builtin_ctzll(left)];
    return group;
}

void thin_chunks_put(ThinChunks *chunks, const ChunkHeader *sealed, RawBuffer *raw, const bool *is_repeated)
{
    Copy *copy = g_new0(Copy, 1);
    copy->sealed = *sealed;
    copy->start = raw->header;
    RawEvent *kept_end = raw->events;
    for (uint32_t first = 0; first < raw->header.event_count; first += GROUP_EVENTS)
        copy->groups[first / GROUP_EVENTS] =
            thin_group(raw->events + first, is_repeated + first,
                       MIN(raw->header.event_count - first, GROUP_EVENTS), &kept_end);
    copy->count = (uint32_t)(kept_end - raw->events);
    copy->events = g_memdup2(raw->events, copy->count * sizeof *copy->events);

    g_mutex_lock(&chunks->mutex);
    g_queue_push_tail(&chunks->copies, copy);
    for (chunks->size_bytes += size_of(copy); chunks->size_bytes > MOST_BYTES;) {
        Copy *oldest = g_queue_pop_head(&chunks->copies);
        chunks->size_bytes -= size_of(oldest);
        copy_free(oldest);
    }
    g_mutex_unlock(&chunks->mutex);
}

static Copy *take_copy(ThinChunks *chunks, const ChunkHeader *sealed)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&chunks->mutex);
    for (GList *link = chunks->copies.head; link; link = link->next) {
        Copy *copy = link->data;
        if (memcmp(&copy->sealed, sealed, sizeof *sealed) == 0) {
            g_queue_delete_link(&chunks->copies, link);
            chunks->size_bytes -= size_of(copy);
            return copy;
        }
    }
    return NULL;
}

bool thin_chunks_take(ThinChunks *chunks, const ChunkHeader *sealed, uint32_t read_count, ThinEvents *thin)
{
    g_autofree Copy *copy = take_copy(chunks, sealed);
    if (!copy)
        return false;
    *thin = (ThinEvents){copy->start, copy->events, .count = copy->count};
    for (uint32_t first = 0; first < copy->start.event_count; first += GROUP_EVENTS) {
        uint32_t read_here = read_count - MIN(read_count, first);
        uint64_t unread = read_here < GROUP_EVENTS ? UINT64_MAX << read_here : 0;
        Group group = copy->groups[first / GROUP_EVENTS];
        thin->read_count += (uint32_t)__builtin_popcountll(group.kept & ~unread);
        thin->skipped_calls += (uint32_t)__builtin_popcountll(group.skipped_calls & unread);
    }
    return true;
}
