/* Writes a checkpoint beside the last one, names it in the header, and only then punches holes. */
#include "analyzer/log/checkpoint_store.h"

#include "analyzer/log/log_copy.h"
#include "analyzer/log/log_finish.h"
#include "analyzer/log/log_header.h"
#include "analyzer/log/log_index.h"
#include "preload/format/parked.h"
#include "preload/format/writers.h"

#include <glib/gstdio.h>
#include <sys/file.h>

/* The program cannot claim a page of the file while a hole is being punched. */
enum { LONGEST_PUNCH_BYTES = 1 << 20 };

struct CheckpointStore {
    char *path;
    int fd;
    LogHeader *header;
    bool was_trimmed; /* when it was opened */
};

void checkpoint_store_close(CheckpointStore *store)
{
    if (store->header)
        log_unmap_header(store->header);
    if (store->fd >= 0)
        close(store->fd);
    g_free(store->path);
    g_free(store);
}

/* A store to the mapping of a plain log could raise SIGBUS. */
static bool set_field(const CheckpointStore *store, uint64_t *field, uint64_t value)
{
    errno = ENOSPC;
    if (store->header->flags & LOG_FLAG_BUFFERED)
        return log_write_at(store->fd, &value, sizeof value,
                            (uint64_t)((char *)field - (char *)store->header));
    __atomic_store_n(field, value, __ATOMIC_SEQ_CST);
    return true;
}

/* Once it is bounded no chunk passes the ring's end, but one may be on its way there now. */
static bool has_room_for_ring(const LogHeader *header)
{
    return ring_is_in_use(header) ||
           header->end_offset + (header->keep_bytes ? 0 : RING_SPARE_BYTES) <= ring_end(header);
}

static StoreOutcome take_log(CheckpointStore *store, uint64_t run_id, uint64_t keep_bytes)
{
    LogHeader header;
    store->fd = log_open_to_append(store->path, &header);
    if (store->fd < 0 || header.run_id != run_id ||
        (header.version == LOG_FOLDED_VERSION && !header.checkpoint_number && !header.keep_bytes))
        return STORE_BUSY;
    if (header.flags == LOG_FLAG_BUFFERED)
        return STORE_PLAIN;
    if (!(header.flags & LOG_FLAG_MAY_FOLD) || !has_room_for_ring(&header))
        return STORE_UNFIT;
    if (flock(store->fd, LOCK_EX | LOCK_NB) != 0 || !(store->header = log_map_header(store->fd)))
        return STORE_BUSY;
    store->was_trimmed = lseek(store->fd, 0, SEEK_END) < (off_t)log_full_size_bytes(&header);
    return keep_bytes == header.keep_bytes || set_field(store, &store->header->keep_bytes, keep_bytes)
               ? STORE_OPENED
               : STORE_BUSY;
}

CheckpointStore *checkpoint_store_open(const char *path, uint64_t run_id, uint64_t keep_bytes,
                                       StoreOutcome *outcome)
{
    g_autoptr(CheckpointStore) store = g_new0(CheckpointStore, 1);
    store->path = g_strdup(path);
    *outcome = take_log(store, run_id, keep_bytes);
    return *outcome == STORE_OPENED ? g_steal_pointer(&store) : NULL;
}

static uint64_t parked_bytes(const CheckpointStore *store)
{
    const LogHeader *header = store->header;
    off_t end =
        log_has_parked(store->fd, header) ? lseek(store->fd, (off_t)header->slots_offset, SEEK_HOLE) : 0;
    return amount_less((uint64_t)MAX(end, 0), header->slots_offset);
}

StoreUse checkpoint_store_use(const CheckpointStore *store)
{
    const LogHeader *header = store->header;
    struct stat status = {0};
    CheckpointPayload said = {0};
    fstat(store->fd, &status);
    if (header->checkpoint_number)
        log_read_at(store->fd, &said, sizeof said,
                    log_checkpoint_place(header, header->checkpoint_number) + sizeof(ChunkHeader));
    uint64_t end_offset = __atomic_load_n(&header->end_offset, __ATOMIC_SEQ_CST);
    return (StoreUse){header->keep_bytes,  (uint64_t)status.st_blocks * S_BLKSIZE,
                      said.size_bytes,     amount_less(end_offset, header->dropped_offset),
                      parked_bytes(store), end_offset,
                      header->stop};
}

static bool punch(const CheckpointStore *store, uint64_t place, uint64_t size_bytes)
{
    return fallocate(store->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)place,
                     (off_t)size_bytes) == 0;
}

static bool punch_area(const CheckpointStore *store, uint64_t number)
{
    return punch(store, log_checkpoint_place(store->header, number), store->header->slots_offset);
}

static uint64_t unit_below(uint64_t offset)
{
    return offset & -(uint64_t)RING_UNIT_BYTES;
}

/*
 * Both ends are multiples of the unit. A chunk that ran on into the spare room lies wholly before the next.
 */
static bool punch_offsets(const CheckpointStore *store, uint64_t offset, uint64_t end_offset)
{
    const LogHeader *header = store->header;
    for (uint64_t size_bytes; offset < end_offset; offset += size_bytes) {
        uint64_t place = log_place(header, offset);
        size_bytes = MIN(MIN(end_offset - offset, LONGEST_PUNCH_BYTES), ring_end(header) - place);
        bool starts_lap = place != offset && place == header->ring_start;
        if (!punch(store, place, size_bytes) ||
            (starts_lap && !punch(store, ring_end(header), RING_SPARE_BYTES)))
            return false;
    }
    return true;
}

/* Punches a range, but for the units that hold a stretch. Returns the end of what is then all zeros, or 0. */
static uint64_t punch_around(const CheckpointStore *store, const GArray *stretches, uint64_t offset,
                             uint64_t end_offset)
{
    uint64_t clean_offset = end_offset;
    for (guint i = 0; i < stretches->len; i++) {
        Stretch stretch = g_array_index(stretches, Stretch, i);
        if (stretch.end <= offset)
            continue;
        if (!punch_offsets(store, offset, MIN(unit_below(stretch.start), end_offset)))
            return 0;
        clean_offset = MIN(clean_offset, MAX(unit_below(stretch.start), offset));
        offset = unit_below(stretch.end + RING_UNIT_BYTES - 1);
    }
    return punch_offsets(store, offset, end_offset) ? clean_offset : 0;
}

/* The ring leaves out what was open before the log was bounded, which may stay so for good. */
static bool drop_chunks(const CheckpointStore *store, const Checkpoint *checkpoint)
{
    LogHeader *header = store->header;
    const GArray *stretches = checkpoint->stretches;
    uint64_t end_offset = unit_below(checkpoint->said.resume_offset);
    if (!set_field(store, &header->dropped_offset, checkpoint->said.resume_offset))
        return false;
    if (!ring_is_in_use(header)) {
        uint64_t open_end = stretches->len ? g_array_index(stretches, Stretch, stretches->len - 1).end : 1;
        if (!set_field(store, &header->ring_start,
                       MIN(unit_below(open_end + RING_UNIT_BYTES - 1), ring_end(header) - RING_UNIT_BYTES)))
            return false;
    }
    if (!punch_around(store, stretches, RING_UNIT_BYTES, MAX(MIN(header->ring_start, end_offset), 1)))
        return false;
    uint64_t start_offset = MAX(header->reusable_offset, header->ring_start);
    if (start_offset >= end_offset)
        return true;
    uint64_t clean_offset = punch_around(store, stretches, start_offset, end_offset);
    return clean_offset && set_field(store, &header->reusable_offset, clean_offset);
}

static void free_slot(const CheckpointStore *store, uint64_t place)
{
    LogHeader *header = store->header;
    uint32_t slot = 0;
    while (log_slot_offset(header, slot) < place)
        slot++;
    if (punch(store, place, log_slot_bytes(header, slot)))
        __atomic_fetch_and(&header->busy_slots[slot / 64], ~((uint64_t)1 << slot % 64), __ATOMIC_SEQ_CST);
}

static bool write_area(const CheckpointStore *store, const Checkpoint *checkpoint)
{
    size_t stretches_bytes = checkpoint->stretches->len * sizeof(Stretch);
    g_autofree CheckpointPayload *said = g_malloc(sizeof *said + stretches_bytes);
    *said = checkpoint->said;
    if (stretches_bytes)
        memcpy(said + 1, checkpoint->stretches->data, stretches_bytes);
    said->size_bytes = chunk_span_bytes(sizeof *said + stretches_bytes);
    for (guint i = 0; i < checkpoint->bundles->len; i++)
        said->size_bytes += g_bytes_get_size(checkpoint->bundles->pdata[i]);
    uint64_t place = log_checkpoint_place(store->header, said->number);
    errno = EFBIG;
    if (said->size_bytes > store->header->slots_offset || place + said->size_bytes > log_file_size_limit() ||
        !punch_area(store, said->number))
        return false;
    g_autoptr(GBytes) start =
        log_chunk_new((ChunkHeader){.kind = CHUNK_CHECKPOINT}, said, sizeof *said + stretches_bytes);
    for (guint i = 0; i <= checkpoint->bundles->len; i++) {
        GBytes *chunk = i ? checkpoint->bundles->pdata[i - 1] : start;
        /* A short write sets no error. */
        errno = ENOSPC;
        if (!log_write_at(store->fd, g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk), place))
            return false;
        place += g_bytes_get_size(chunk);
    }
    return true;
}

/* One write changes the version and the checksum together. */
static bool mark_folded(const CheckpointStore *store)
{
    LogHeader header = *store->header;
    header.version = LOG_FOLDED_VERSION;
    header.checksum = log_header_checksum(&header);
    return store->header->version == LOG_FOLDED_VERSION ||
           log_write_at(store->fd, &header, offsetof(LogHeader, end_offset), 0);
}

static bool publish(const CheckpointStore *store, const Checkpoint *checkpoint)
{
    LogHeader *header = store->header;
    if (!write_area(store, checkpoint) || !mark_folded(store)) {
        int cause = errno;
        punch_area(store, checkpoint->said.number);
        errno = cause;
        return false;
    }
    /* The count falls first, as when a thread closes its buffer. */
    for (guint i = 0; i < checkpoint->dead_buffers->len && header->open_buffer_count; i++)
        __atomic_fetch_sub(&header->open_buffer_count, 1, __ATOMIC_SEQ_CST);
    return set_field(store, &header->checkpoint_number, checkpoint->said.number);
}

/* A trim since the read has moved its open buffers and parked chunks, which the checkpoint may name. */
static bool is_as_read(const CheckpointStore *store)
{
    return store->was_trimmed || lseek(store->fd, 0, SEEK_END) >= (off_t)log_full_size_bytes(store->header);
}

int checkpoint_store_commit(CheckpointStore *store, const Checkpoint *checkpoint)
{
    /* The shared lock keeps the file from being trimmed meanwhile. */
    if (!log_lock(store->fd, F_RDLCK))
        return errno;
    errno = EAGAIN;
    bool is_published = has_room_for_ring(store->header) && is_as_read(store) && publish(store, checkpoint);
    int cause = is_published ? 0 : errno;
    log_lock(store->fd, F_UNLCK);
    if (cause)
        return cause;
    for (guint i = 0; i < checkpoint->dead_buffers->len; i++)
        if (g_array_index(checkpoint->dead_buffers, DeadBuffer, i).is_slot)
            free_slot(store, g_array_index(checkpoint->dead_buffers, DeadBuffer, i).offset);
    bool is_dropped = (!parked_bytes(store) ||
                       punch(store, store->header->slots_offset, log_parking_bytes(store->header))) &&
                      punch_area(store, checkpoint->said.number - 1) && drop_chunks(store, checkpoint);
    return is_dropped ? 0 : errno;
}

static bool write_copy(const CheckpointStore *store, int fd)
{
    struct stat status;
    g_autoptr(LogFile) file = log_file_open_to_fold(store->path);
    FILE *stream = fdopen(fd, "w");
    if (!stream) {
        close(fd);
        return false;
    }
    errno = EIO;
    bool is_written = file && !log_file_info(file)->summary.is_running && fstat(store->fd, &status) == 0 &&
                      log_copy_write(file, &(CopyPlan){0}, stream, NULL) && fflush(stream) == 0 &&
                      !ferror(stream) && fchmod(fd, status.st_mode & ACCESSPERMS) == 0 &&
                      (status.st_uid == geteuid() || fchown(fd, status.st_uid, status.st_gid) == 0);
    return fclose(stream) == 0 && is_written;
}

int checkpoint_store_compact(CheckpointStore *store)
{
    LogHeader header;
    if (!store->header->checkpoint_number || !log_take_over(store->fd, &header))
        return 0;
    g_autofree char *copy_path = g_strconcat(store->path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(copy_path, O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return errno;
    int cause = write_copy(store, fd) && g_rename(copy_path, store->path) == 0 ? 0 : errno;
    if (cause)
        g_unlink(copy_path);
    return cause;
}
