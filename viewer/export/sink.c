/* Custom streams, so that a format's writer need not know where its bytes go. */
#include "viewer/export/sink.h"

#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8, CHUNK_BYTES = 16384 };

typedef struct {
    z_stream state;
    FILE *target;
} Gzip;

static FILE *open_sink(void *context, cookie_write_function_t *write, cookie_close_function_t *close)
{
    FILE *stream = fopencookie(context, "w", (cookie_io_functions_t){.write = write, .close = close});
    if (!stream)
        g_error("failed to allocate a stream");
    return stream;
}

static ssize_t count_bytes(void *size_bytes, G_GNUC_UNUSED const char *bytes, size_t length)
{
    *(uint64_t *)size_bytes += length;
    return (ssize_t)length;
}

FILE *sink_counting(uint64_t *size_bytes)
{
    return open_sink(size_bytes, count_bytes, NULL);
}

static ssize_t append_bytes(void *text, const char *bytes, size_t length)
{
    g_string_append_len(text, bytes, (gssize)length);
    return (ssize_t)length;
}

FILE *sink_appending(GString *text)
{
    return open_sink(text, append_bytes, NULL);
}

static void gzip_drain(Gzip *gzip, int flush)
{
    unsigned char chunk[CHUNK_BYTES];
    do {
        gzip->state.next_out = chunk;
        gzip->state.avail_out = sizeof chunk;
        deflate(&gzip->state, flush);
        fwrite(chunk, 1, sizeof chunk - gzip->state.avail_out, gzip->target);
    } while (!gzip->state.avail_out);
    gzip->state.next_out = NULL;
}

static ssize_t gzip_write(void *context, const char *bytes, size_t length)
{
    Gzip *gzip = context;
    gzip->state.next_in = (const unsigned char *)bytes;
    gzip->state.avail_in = (unsigned)length;
    gzip_drain(gzip, Z_NO_FLUSH);
    return (ssize_t)length;
}

static int gzip_close(void *context)
{
    g_autofree Gzip *gzip = context;
    gzip_drain(gzip, Z_FINISH);
    deflateEnd(&gzip->state);
    return 0;
}

FILE *sink_gzip(FILE *target)
{
    Gzip *gzip = g_new0(Gzip, 1);
    gzip->target = target;
    if (deflateInit2(&gzip->state, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("failed to allocate a stream");
    return open_sink(gzip, gzip_write, gzip_close);
}
