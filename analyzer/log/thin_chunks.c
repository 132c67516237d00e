/* Keeps the copies in a queue. A chunk's header, with its checksum, names it in any log. */
#include "analyzer/log/thin_chunks.h"

#include "preload/format/packing.h"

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
    Group groups[THIN_REPEAT_COUNT / GROUP_EVENTS];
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

/* Gathers the lowest bit of each byte. */
static uint64_t low_bits(uint64_t bytes)
{
    return (bytes & 0x0101010101010101U) * 0x0102040810204080U >> 56;
}

/* A reported block also tells where a pool lies, so its events all stay. */
static Group read_flags(const uint8_t *repeats, uint32_t count)
{
    G_STATIC_ASSERT(RAW_ALLOCATE == 0 && RAW_REALLOCATE == 3); /* so a call's two bits are equal */
    uint64_t skipped = 0;
    uint64_t frees = 0;
    for (unsigned first = 0; first < GROUP_EVENTS; first += 8) {
        uint64_t flags;
        memcpy(&flags, repeats + first, sizeof flags);
        skipped |= low_bits(flags / REPEAT_IS_FOUND & ~flags / REPEAT_IS_REPORTED) << first;
        frees |= low_bits((flags ^ flags >> 1) >> REPEAT_KIND_SHIFT) << first;
    }
    return (Group){~skipped & UINT64_MAX >> (GROUP_EVENTS - count), skipped & ~frees};
}

static Copy *copy_new(const ChunkHeader *sealed, const RawBuffer *raw, const uint8_t *repeats)
{
    uint32_t whole_count = raw->header.event_count;
    Copy *copy = g_new0(Copy, 1);
    copy->sealed = *sealed;
    copy->start = raw->header;
    for (uint32_t first = 0; first < whole_count; first += GROUP_EVENTS) {
        Group *group = &copy->groups[first / GROUP_EVENTS];
        *group = read_flags(repeats + first, MIN(whole_count - first, GROUP_EVENTS));
        /* The packer's flags for the first event mean nothing. */
        if (!first)
            *group = (Group){group->kept | 1, group->skipped_calls & ~(uint64_t)1};
        copy->count += (uint32_t)__builtin_popcountll(group->kept);
    }
    RawEvent *next = copy->events = g_new(RawEvent, copy->count);
    for (uint32_t first = 0; first < whole_count; first += GROUP_EVENTS)
        for (uint64_t left = copy->groups[first / GROUP_EVENTS].kept; left; left &= left - 1)
            *next++ = raw->events[first + (uint32_t)__builtin_ctzll(left)];
    return copy;
}

void thin_chunks_put(ThinChunks *chunks, const ChunkHeader *sealed, const RawBuffer *raw,
                     const uint8_t repeats[THIN_REPEAT_COUNT])
{
    Copy *copy = copy_new(sealed, raw, repeats);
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
