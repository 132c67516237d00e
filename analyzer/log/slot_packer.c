/* Works on a checked copy of each slot, since the program can write anything into one at any time. */
#include "analyzer/log/slot_packer.h"

#include "analyzer/log/log_finish.h"
#include "analyzer/log/log_header.h"
#include "preload/format/handover.h"
#include "preload/format/packer.h"
#include "preload/format/writers.h"

struct SlotPacker {
    ZSTD_CCtx *zstd;
    Packer packer;
    _Alignas(16) char copy[LOG_LARGE_SLOT_BYTES];
    char scratch[PACKER_SCRATCH_BYTES];
    uint8_t repeats[THIN_REPEAT_COUNT];
};

/* Level 6 would save 3 to 10% of the bytes, for up to twice the time. */
SlotPacker *slot_packer_new(void)
{
    SlotPacker *packer = g_new0(SlotPacker, 1);
    packer->zstd = ZSTD_createCCtx();
    if (packer->zstd) {
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_minMatch, 7);
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_contentSizeFlag, 0);
    }
    return packer;
}

void slot_packer_free(SlotPacker *packer)
{
    ZSTD_freeCCtx(packer->zstd);
    g_free(packer);
}

static ZSTD_CCtx *zstd_context(void *packer)
{
    return ((SlotPacker *)packer)->zstd;
}

void slot_packer_offer(int fd, bool is_offered)
{
    log_write_at(fd, &(uint32_t){is_offered}, sizeof(uint32_t), offsetof(LogHeader, has_packer));
}

/* The packer trusts the kinds of events and the lengths of records. */
static bool can_be_packed(const RawBuffer *buffer)
{
    uint64_t count = buffer->header.event_count;
    for (uint64_t i = 0; i < count; i++) {
        RawKind kind = raw_kind(buffer->events[i]);
        if (LIKELY(kind < RAW_RECORD))
            continue;
        uint64_t size_bytes = raw_value(buffer->events[i]) >> 8;
        i += raw_record_span(size_bytes);
        if (kind > RAW_RECORD || size_bytes > RAW_MAX_RECORD_BYTES || i >= count)
            return false;
    }
    return true;
}

/* A thread that ends the log empties its slots, and another may be filling this one by now. */
static bool copy_slot(int fd, uint64_t place, RawBuffer *copy)
{
    RawBuffer before;
    RawBuffer after;
    return log_read_at(fd, &before, sizeof before, place) &&
           raw_buffer_is_open(&before.chunk, &before.header) && before.header.event_count &&
           before.header.event_count <= RAW_MAX_EVENTS && !raw_buffer_is_packed(&before) &&
           log_read_at(fd, copy, sizeof *copy + before.header.event_count * sizeof(RawEvent), place) &&
           log_read_at(fd, &after, sizeof after, place) && memcmp(&before, copy, sizeof before) == 0 &&
           memcmp(&before, &after, sizeof before) == 0 && can_be_packed(copy);
}

static void pack_slot(SlotPacker *packer, int fd, uint64_t place, ThinChunks *thin)
{
    RawBuffer *copy = (RawBuffer *)(void *)packer->copy;
    if (!copy_slot(fd, place, copy))
        return;
    packer->packer.repeats = thin ? memset(packer->repeats, 0, sizeof packer->repeats) : NULL;
    size_t size_bytes =
        packer_pack(&packer->packer, packer->scratch, copy, (Compressor){zstd_context, packer});
    ChunkHeader header = copy->chunk;
    header.kind = CHUNK_PACKED_EVENTS;
    GQueue chunks = G_QUEUE_INIT;
    g_queue_push_tail(&chunks, log_chunk_new(header, packer->packer.output, size_bytes));
    if (thin)
        thin_chunks_put(thin, g_bytes_get_data(chunks.head->data, NULL), copy, packer->repeats);
    /* The lock keeps the slots from being cut off. If they were, the trim has saved these events. */
    RawBuffer now;
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0 &&
        log_read_at(fd, &now, sizeof now, place) && memcmp(&now, copy, sizeof now) == 0 &&
        log_append_to_mapped(fd, &chunks))
        log_write_at(fd, &(uint32_t){raw_buffer_receipt(copy)}, sizeof(uint32_t),
                     place + offsetof(ChunkHeader, checksum));
    log_lock(fd, F_UNLCK);
    g_queue_clear_full(&chunks, (GDestroyNotify)g_bytes_unref);
}

bool slot_packer_pack(SlotPacker *packer, int fd, ThinChunks *thin)
{
    LogHeader header;
    LogHeader *shared =
        log_read_at(fd, &header, sizeof header, 0) && header.handed_slots && log_header_is_sound(&header)
            ? log_map_header(fd)
            : NULL;
    if (!shared)
        return false;
    uint32_t slots = __atomic_exchange_n(&shared->handed_slots, 0, __ATOMIC_SEQ_CST);
    log_unmap_header(shared);
    for (uint32_t slot = 0; slot < header.large_slot_count; slot++)
        if (slots >> slot & 1)
            pack_slot(packer, fd, log_slot_offset(&header, slot), header.sample_interval_bytes ? NULL : thin);
    return true;
}
