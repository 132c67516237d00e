/*
 * Opens the log for each write. A program that has given up root, changed its root or used up its
 * descriptors can no longer do that; the kernel then copies the bytes into a mapping for it.
 */
#include "preload/logfile/plain_output.h"

#include "preload/sys/kernel.h"

#define LOG_SYSTEM_CALL KERNEL
#include "preload/format/file_io.h"
#include "preload/logfile/log_path.h"

#include <string.h>
#include <sys/uio.h>

typedef struct {
    int fd; /* negative if the file could not be opened */
    const Window *start;
} Output;

/* Reads our own memory into the mapping. Beyond the file's end or on a full disk, that gives EFAULT. */
static bool copy_through_kernel(const Window *start, const void *data, size_t size_bytes, uint64_t offset)
{
    Window window = {0};
    if (!start->pages || !window_open(&window, start, offset, size_bytes))
        return false;
    struct iovec to = {window_at(&window, offset), size_bytes};
    struct iovec from = {(void *)data, size_bytes};
    long copied_bytes = KERNEL(SYS_process_vm_readv, KERNEL(SYS_gettid), &to, 1, &from, 1, 0);
    window_close(&window);
    return copied_bytes == (long)size_bytes;
}

static bool put(Output output, const void *data, size_t size_bytes, uint64_t offset)
{
    if (!size_bytes)
        return true;
    return output.fd >= 0 ? log_write_at(output.fd, data, size_bytes, offset)
                          : copy_through_kernel(output.start, data, size_bytes, offset);
}

static bool get(Output output, void *data, size_t size_bytes, uint64_t offset)
{
    if (output.fd >= 0)
        return log_read_at(output.fd, data, size_bytes, offset);
    struct iovec to = {data, size_bytes};
    struct iovec from = {output.start->pages + offset, size_bytes};
    return output.start->pages &&
           KERNEL(SYS_process_vm_readv, KERNEL(SYS_gettid), &to, 1, &from, 1, 0) == (long)size_bytes;
}

/* Takes over what the companion has written into the file's header. Another process may have a newer copy. */
static void get_ring(Output output, LogHeader *header)
{
    struct {
        uint64_t keep_bytes, checkpoint_number, ring_start, dropped_offset, reusable_offset;
    } said, again;
    if (!(header->flags & LOG_FLAG_MAY_FOLD) ||
        !get(output, &said, sizeof said, offsetof(LogHeader, keep_bytes)) || !said.keep_bytes ||
        !get(output, &again, sizeof again, offsetof(LogHeader, keep_bytes)) ||
        memcmp(&said, &again, sizeof said) != 0)
        return;
    header->keep_bytes = said.keep_bytes;
    uint64_t known = header->reusable_offset;
    if (said.reusable_offset)
        header->ring_start = said.ring_start;
    while (known < said.reusable_offset &&
           !__atomic_compare_exchange_n(&header->reusable_offset, &known, said.reusable_offset, false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        continue;
}

/*
 * Writes the part that the writers change. Our copy can land on top of a newer one from another process, so
 * it is written until it is current.
 */
static bool put_header(Output output, const LogHeader *header)
{
    enum { START = offsetof(LogHeader, end_offset), END = offsetof(LogHeader, keep_bytes) };
    char copy[END - START];
    do {
        memcpy(copy, (const char *)header + START, sizeof copy);
        if (!put(output, copy, sizeof copy, START))
            return false;
    } while (memcmp(copy, (const char *)header + START, sizeof copy) != 0);
    return true;
}

static LogStop close_output(Output output, bool is_written)
{
    if (output.fd < 0)
        return is_written ? LOG_STOP_NONE : LOG_STOP_FILE_LOST;
    KERNEL(SYS_close, output.fd);
    return is_written ? LOG_STOP_NONE : LOG_STOP_DISK_FULL;
}

/*
 * Another thread's exit can end this one after any write. So the file is first made long enough, and the
 * chunk is marked as open before its payload arrives: a reader then skips it and does not take it for damage.
 */
LogStop plain_output_chunk(const Window *start, LogHeader *header, uint64_t offset, const ChunkHeader *chunk,
                           const void *payload)
{
    static const char zeros[LOG_CHUNK_ALIGNMENT];
    Output output = {log_path_reopen(), start};
    uint64_t end_offset = offset + chunk_span_bytes(chunk->payload_bytes);
    ChunkHeader open_chunk = *chunk;
    open_chunk.magic = CHUNK_OPEN;
    bool is_written = put(output, zeros, sizeof zeros, end_offset - sizeof zeros) &&
                      put(output, &open_chunk, sizeof open_chunk, offset) &&
                      put(output, payload, chunk->payload_bytes, offset + sizeof *chunk) &&
                      put(output, &chunk->magic, sizeof chunk->magic, offset);
    if (is_written)
        __atomic_fetch_add(&header->sealed_chunk_count, 1, __ATOMIC_SEQ_CST);
    get_ring(output, header);
    return close_output(output, is_written && put_header(output, header));
}

LogStop plain_output_header(const Window *start, const LogHeader *header)
{
    Output output = {log_path_reopen(), start};
    return close_output(output, put_header(output, header));
}
