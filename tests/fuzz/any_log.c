/* Takes any bytes through the whole analyzer. */
#include "tests/fuzz/any_log.h"

#include "analyzer/diagnose/analysis.h"
#include "analyzer/fold/bound.h"
#include "analyzer/fold/fold.h"
#include "preload/format/ring.h"
#include "tests/unit/log/log_builder.h"
#include "viewer/json/report_json.h"
#include "viewer/text/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

static size_t print_reports(const Analysis *analysis)
{
    char *text = NULL;
    size_t size_bytes = 0;
    Screen screen = {.stream = open_memstream(&text, &size_bytes), .width = 80, .height = 24};
    text_report_print(&screen, analysis, (Ranking){.sort = FIGURE_NONE, .top = TOP_TO_FIT});
    report_print_json(screen.stream, analysis, (Ranking){.sort = FIGURE_CALLS});
    fclose(screen.stream);
    free(text);
    return size_bytes;
}

typedef struct {
    char *path;
    int fd;
    size_t head_bytes; /* how much of the input lies at its own offsets */
    uint64_t run_id;
} Scratch;

static void scratch_remove(Scratch *scratch)
{
    close(scratch->fd);
    unlink(scratch->path);
    g_free(scratch->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scratch, scratch_remove)

static size_t find_checkpoint(const uint8_t *bytes, size_t size_bytes)
{
    for (size_t at = LOG_FIRST_CHUNK_OFFSET; at + sizeof(ChunkHeader) <= size_bytes;
         at += LOG_CHUNK_ALIGNMENT) {
        const ChunkHeader *chunk = (const void *)(bytes + at);
        if (chunk->magic == CHUNK_SEALED && chunk->kind == CHUNK_CHECKPOINT)
            return at;
    }
    return size_bytes;
}

/* A ring's checkpoint lies further out than any input is long, so the input carries it at its end. */
static Scratch scratch_write(const uint8_t *data, size_t size_bytes)
{
    g_autofree uint8_t *bytes = g_memdup2(data, size_bytes);
    log_builder_reseal(bytes, size_bytes);
    LogHeader header = {0};
    if (size_bytes >= sizeof header)
        memcpy(&header, bytes, sizeof header);
    size_t head_bytes = header.checkpoint_number ? find_checkpoint(bytes, size_bytes) : size_bytes;
    Scratch scratch = {.head_bytes = head_bytes, .run_id = header.run_id};
    scratch.fd = g_file_open_tmp("heapprof-fuzz.XXXXXX", &scratch.path, NULL);
    if (scratch.fd < 0 || write(scratch.fd, bytes, head_bytes) != (ssize_t)head_bytes)
        g_error("cannot write a temporary log");
    /* A place that no file can have leaves the log without its checkpoint. */
    if (head_bytes < size_bytes)
        (void)!pwrite(scratch.fd, bytes + head_bytes, size_bytes - head_bytes,
                      (off_t)log_checkpoint_place(&header, header.checkpoint_number));
    return scratch;
}

static size_t scratch_report(const Scratch *scratch)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(LogSet) logs = log_set_choose((const char *[]){scratch->path, NULL}, false, &error);
    /* The paths in the log are made up, so none of them is looked for on this machine. */
    LoadOptions options = {.symbols.sysroot = "/nonexistent", .range = RANGE_WHOLE, .with_inclusive = true};
    g_autoptr(Analysis) analysis = logs ? analysis_load(logs, &options, &(Progress){0}, &error) : NULL;
    return analysis ? print_reports(analysis) : 0;
}

/* Folds as the companion does. NULL if no checkpoint was put in. */
static CheckpointStore *scratch_fold(const Scratch *scratch, uint64_t end_offset)
{
    StoreOutcome outcome = STORE_BUSY;
    g_autoptr(CheckpointStore) store =
        checkpoint_store_open(scratch->path, scratch->run_id, LEAST_KEEP_BYTES, &outcome);
    g_autoptr(LogFile) file = store ? log_file_open_to_fold(scratch->path) : NULL;
    g_autoptr(Checkpoint) checkpoint = file ? fold_log(file, &(FoldPlan){end_offset, 1, NULL}) : NULL;
    return checkpoint && checkpoint_store_commit(store, checkpoint) == 0 ? g_steal_pointer(&store) : NULL;
}

size_t any_log_report(const uint8_t *data, size_t size_bytes)
{
    g_auto(Scratch) scratch = scratch_write(data, size_bytes);
    size_t report_bytes = scratch_report(&scratch);
    g_autoptr(CheckpointStore) store =
        scratch.run_id % 2 ? scratch_fold(&scratch, scratch.run_id / 2 % (size_bytes + 1)) : NULL;
    if (store && checkpoint_store_compact(store) == 0)
        scratch_report(&scratch);
    return report_bytes;
}

GByteArray *any_log_make_ring(const uint8_t *data, size_t size_bytes, uint64_t end_offset)
{
    g_auto(Scratch) scratch = scratch_write(data, size_bytes);
    g_autoptr(CheckpointStore) store = scratch_fold(&scratch, end_offset);
    if (!store)
        return NULL;
    size_t head_bytes = scratch.head_bytes - scratch.head_bytes % LOG_CHUNK_ALIGNMENT;
    size_t tail_bytes = checkpoint_store_use(store).checkpoint_bytes;
    g_autoptr(GByteArray) log = g_byte_array_set_size(g_byte_array_new(), (guint)(head_bytes + tail_bytes));
    const LogHeader *header = (const void *)log->data;
    bool is_read =
        pread(scratch.fd, log->data, head_bytes, 0) == (ssize_t)head_bytes &&
        pread(scratch.fd, log->data + head_bytes, tail_bytes,
              (off_t)log_checkpoint_place(header, header->checkpoint_number)) == (ssize_t)tail_bytes;
    return is_read ? g_steal_pointer(&log) : NULL;
}

static void append_unpacked(GByteArray *log, GBytes *bundle)
{
    const ChunkHeader *chunk = g_bytes_get_data(bundle, NULL);
    guint start = log->len;
    g_byte_array_set_size(log, start + (guint)ZSTD_getFrameContentSize(chunk + 1, chunk->payload_bytes));
    ZSTD_decompress(log->data + start, log->len - start, chunk + 1, chunk->payload_bytes);
}

GByteArray *any_log_fold(const uint8_t *data, size_t size_bytes, uint64_t end_offset)
{
    g_autofree uint8_t *bytes = g_memdup2(data, size_bytes);
    log_builder_reseal(bytes, size_bytes);
    g_autoptr(LogFile) file = log_builder_open(bytes, size_bytes, NULL);
    g_autoptr(Checkpoint) checkpoint = file ? fold_log(file, &(FoldPlan){end_offset, 1, NULL}) : NULL;
    if (!checkpoint || checkpoint->said.resume_offset > size_bytes)
        return NULL;
    GByteArray *log = g_byte_array_append(g_byte_array_new(), bytes, LOG_FIRST_CHUNK_OFFSET);
    for (guint i = 0; i < checkpoint->bundles->len; i++)
        append_unpacked(log, checkpoint->bundles->pdata[i]);
    uint64_t resume_offset = checkpoint->said.resume_offset;
    g_byte_array_append(log, bytes + resume_offset, (guint)(size_bytes - resume_offset));
    LogHeader *header = (LogHeader *)(void *)log->data;
    header->end_offset = log->len;
    header->sealed_chunk_count = 0;
    return log;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
    any_log_report(data, size_bytes);
    return 0;
}
