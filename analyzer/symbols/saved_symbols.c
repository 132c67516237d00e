/* Asks of each frame all that a later report could ask, whatever its options. */
#include "analyzer/symbols/saved_symbols.h"

#include "analyzer/log/log_finish.h"
#include "analyzer/symbols/answer_chunks.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <unistd.h>

void saved_symbols_take(Symbolizer *symbolizer, const LogFile *file, guint *taken_count)
{
    const LogInfo *info = log_file_info(file);
    for (; *taken_count < info->symbols->len; ++*taken_count)
        if (!answer_chunks_unpack(symbolizer->answers, info->symbols->pdata[*taken_count]))
            problems_add(symbolizer->problems, PROBLEM_WRONG_BINARY,
                         "Some symbols in %s are damaged, so its frames need their binaries. Export or "
                         "record it again.",
                         info->path);
    g_autoptr(GList) modules = log_file_modules(file);
    for (const GList *link = modules; link; link = link->next) {
        Answers *answers = answer_set_of_module(symbolizer->answers, link->data);
        if (!answers->first_log)
            answers->first_log = g_strdup(info->path);
    }
}

typedef struct {
    bool with_library_lines;
    bool with_source;
} Depth;

static void ask_of_code(const OpenModule *module, Frame frame)
{
    Lookup *lookup = module->lookup;
    lookup_note_identity(lookup);
    lookup_language(lookup);
    if (!lookup_symbol(lookup, frame.file_address) && module->origin != ORIGIN_RUNTIME)
        lookup_is_small_helper(lookup, frame.file_address);
    if (!lookup_imported_callee(lookup, frame.file_address))
        lookup_direct_callee(lookup, frame.file_address);
}

/*
 * A report warns only of the frames and modules that it needs. So this opens no module, and resolves only the
 * frames that can give no warning.
 */
void saved_symbols_prepare(Symbolizer *symbolizer, FrameId *prepared_count)
{
    for (; *prepared_count < stack_table_frame_count(symbolizer->stacks); ++*prepared_count) {
        Frame frame = stack_table_frames(symbolizer->stacks)[*prepared_count];
        const OpenModule *module = frame.module < symbolizer->modules->len
                                       ? &g_array_index(symbolizer->modules, OpenModule, frame.module)
                                       : NULL;
        if (!module || !module->lookup || !binary_is_found(module->lookup->binary))
            continue;
        ask_of_code(module, frame);
        binary_prepare_lines(module->lookup->binary, frame.file_address, symbolizer->source_frames);
        if (!module->wants_lines ||
            (module->origin != ORIGIN_USER && binary_is_known_to_lack_lines(module->lookup->binary)))
            symbolizer_frame(symbolizer, *prepared_count);
    }
}

static void ask_of_frame(Symbolizer *symbolizer, FrameId id, Depth depth)
{
    Frame frame = stack_table_frames(symbolizer->stacks)[id];
    size_t count = 0;
    const Location *locations = symbolizer_resolve(symbolizer, id, &count);
    const OpenModule *module = symbolizer_module(symbolizer, frame.module);
    Lookup *lookup = module->lookup;
    if (!lookup)
        return;
    ask_of_code(module, frame);
    if (depth.with_library_lines && !module->wants_lines && binary_is_found(lookup->binary))
        lookup_source_frames(lookup, frame.file_address, symbolizer->source_frames);
    for (size_t i = 0; i < count; i++)
        source_paths_note(symbolizer->paths, module, &locations[i], depth.with_source);
}

static int compare_builds(const void *first, const void *second)
{
    const Answers *a = first;
    const Answers *b = second;
    return g_strcmp0(a->first_log, b->first_log) ?: g_strcmp0(a->build, b->build);
}

/* Returns the Answers of every build, by log. */
static GList *ask_of_all(Symbolizer *symbolizer, Depth depth)
{
    for (FrameId id = 0; id < stack_table_frame_count(symbolizer->stacks); id++)
        ask_of_frame(symbolizer, id, depth);
    return g_list_sort(g_hash_table_get_values(symbolizer->answers), compare_builds);
}

static uint64_t append_to_log(const char *path, const GPtrArray *payloads)
{
    LogHeader header;
    int fd = payloads->len ? log_open_to_append(path, &header) : -1;
    if (fd < 0)
        return 0;
    GQueue chunks = G_QUEUE_INIT;
    for (guint i = 0; i < payloads->len; i++)
        g_queue_push_tail(&chunks, log_chunk_new((ChunkHeader){.kind = CHUNK_SYMBOLS},
                                                 g_bytes_get_data(payloads->pdata[i], NULL),
                                                 g_bytes_get_size(payloads->pdata[i])));
    log_append(fd, &chunks, true, NULL);
    close(fd);
    uint64_t added_bytes = 0;
    for (guint i = 0; i < payloads->len - chunks.length; i++)
        added_bytes += chunk_span_bytes(g_bytes_get_size(payloads->pdata[i]));
    g_queue_clear_full(&chunks, (GDestroyNotify)g_bytes_unref);
    return added_bytes;
}

uint64_t saved_symbols_keep(Symbolizer *symbolizer)
{
    uint64_t added_bytes = 0;
    g_autoptr(GList) builds = ask_of_all(symbolizer, (Depth){0});
    g_autoptr(GPtrArray) payloads = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (const GList *link = builds; link; link = link->next) {
        const Answers *answers = link->data;
        answer_chunks_pack(answers, false, payloads);
        /* A module that no log names is known from a reading. It goes with the next. */
        if (!answers->first_log ||
            (link->next && g_strcmp0(((Answers *)link->next->data)->first_log, answers->first_log) == 0))
            continue;
        added_bytes += append_to_log(answers->first_log, payloads);
        g_ptr_array_set_size(payloads, 0);
    }
    return added_bytes;
}

GPtrArray *saved_symbols_pack(Symbolizer *symbolizer, bool with_source)
{
    g_autoptr(GList) builds = ask_of_all(symbolizer, (Depth){true, with_source});
    GPtrArray *payloads = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (const GList *link = builds; link; link = link->next)
        answer_chunks_pack(link->data, with_source, payloads);
    return payloads;
}
