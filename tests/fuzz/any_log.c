/* Takes any bytes through the whole analyzer. */
#include "tests/fuzz/any_log.h"

#include "analyzer/diagnose/analysis.h"
#include "analyzer/fold/fold.h"
#include "tests/unit/log/log_builder.h"
#include "viewer/json/report_json.h"
#include "viewer/text/text.h"

#include <stdlib.h>
#include <sys/mman.h>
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

size_t any_log_report(const uint8_t *data, size_t size_bytes)
{
    g_autofree uint8_t *bytes = g_memdup2(data, size_bytes);
    log_builder_reseal(bytes, size_bytes);
    int fd = memfd_create("log", 0);
    if (fd < 0 || write(fd, bytes, size_bytes) != (ssize_t)size_bytes)
        g_error("cannot write a log to memory");
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GError) error = NULL;
    g_autoptr(LogSet) logs = log_set_choose((const char *[]){path, NULL}, false, &error);
    /* The paths in the log are made up, so none of them is looked for on this machine. */
    LoadOptions options = {.symbols.sysroot = "/nonexistent", .range = RANGE_WHOLE, .with_inclusive = true};
    g_autoptr(Analysis) analysis = logs ? analysis_load(logs, &options, &(Progress){0}, &error) : NULL;
    close(fd);
    return analysis ? print_reports(analysis) : 0;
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
