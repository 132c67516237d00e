/* Compresses the waiting chunks whenever the next would not fit. */
#include "analyzer/log/bundler.h"

#include "analyzer/log/log_finish.h"

#include <zstd.h>

/* Even bytes that do not compress then fit in a chunk. Only a single chunk can make a bundle larger. */
enum { USUAL_BUNDLE_BYTES = 4 << 20, COLUMN_PART_BYTES = 1 << 20, LEVEL = 3 };

Bundler bundler_make(uint64_t checkpoint_number)
{
    return (Bundler){g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref), g_byte_array_new(),
                     (uint32_t)checkpoint_number};
}

void bundler_clear(Bundler *bundler)
{
    g_clear_pointer(&bundler->bundles, g_ptr_array_unref);
    g_clear_pointer(&bundler->waiting, g_byte_array_unref);
}

uint64_t bundler_flush(Bundler *bundler)
{
    GByteArray *waiting = bundler->waiting;
    if (waiting->len) {
        size_t room_bytes = ZSTD_compressBound(waiting->len);
        g_autofree void *frame = g_malloc(room_bytes);
        size_t frame_bytes = ZSTD_compress(frame, room_bytes, waiting->data, waiting->len, LEVEL);
        /* With that much room only memory can be lacking, on which GLib ends the process too. */
        if (ZSTD_isError(frame_bytes))
            g_error("cannot compress a checkpoint: %s", ZSTD_getErrorName(frame_bytes));
        ChunkHeader header = {.kind = CHUNK_BUNDLE, .stream = bundler->checkpoint_number};
        g_ptr_array_add(bundler->bundles, log_chunk_new(header, frame, frame_bytes));
        g_byte_array_set_size(waiting, 0);
    }
    uint64_t size_bytes = 0;
    for (guint i = 0; i < bundler->bundles->len; i++)
        size_bytes += g_bytes_get_size(bundler->bundles->pdata[i]);
    return size_bytes;
}

void bundler_add(Bundler *bundler, ChunkHeader header, const void *payload)
{
    g_autoptr(GBytes) chunk = log_chunk_new(header, payload, header.payload_bytes);
    if (bundler->waiting->len + g_bytes_get_size(chunk) > USUAL_BUNDLE_BYTES)
        bundler_flush(bundler);
    g_byte_array_append(bundler->waiting, g_bytes_get_data(chunk, NULL), (guint)g_bytes_get_size(chunk));
}

void bundler_add_columns(Bundler *bundler, ChunkHeader header, const Columns *columns)
{
    for (header.stream = 0; header.stream < PAST_COLUMN_COUNT; header.stream++) {
        const GByteArray *bytes = columns->bytes[header.stream];
        for (guint done = 0; bytes && done < bytes->len; done += header.payload_bytes) {
            header.payload_bytes = MIN(bytes->len - done, COLUMN_PART_BYTES);
            bundler_add(bundler, header, bytes->data + done);
        }
    }
}
