/* Reads CHUNK_IMAGE, CHUNK_MODULE, CHUNK_UNHOOKED and CHUNK_LINKED. */
#include "analyzer/log/image_index.h"

#include "analyzer/base/arrays.h"

static void unhooked_clear(void *unhooked)
{
    g_ptr_array_unref(((LogUnhooked *)unhooked)->functions);
}

void image_index_init(LogFile *file)
{
    LogInfo *info = &file->info;
    info->executable = info->allocator_version = "";
    info->allocator = "unknown";
    info->arguments = g_new0(char *, 1);
    info->allocator_settings = g_new0(char *, 1);
    info->unhooked = array_of(sizeof(LogUnhooked), unhooked_clear);
    info->linked = array_of(sizeof(LogLinked), NULL);
    file->modules = g_hash_table_new(NULL, NULL);
    file->distinct_modules = module_table_new();
}

void image_index_clear(LogFile *file)
{
    LogInfo *info = &file->info;
    g_free(info->arguments);
    g_free(info->allocator_settings);
    g_array_unref(info->linked);
    g_array_unref(info->unhooked);
    g_hash_table_unref(file->modules);
    g_hash_table_unref(file->distinct_modules);
}

static char **take_strings(LogFile *file, const char **cursor, const char *end, uint32_t most)
{
    GPtrArray *strings = g_ptr_array_new();
    while (strings->len < most && *cursor < end)
        g_ptr_array_add(strings, log_index_take_string(file, cursor, end));
    g_ptr_array_add(strings, NULL);
    return (char **)g_ptr_array_free(strings, FALSE);
}

void image_index_add_image(LogFile *file, const ImagePayload *image, const char *end)
{
    enum { MAX_STRINGS = 1 << 16 };
    LogInfo *info = &file->info;
    const char *cursor = (const char *)(image + 1);
    g_free(info->arguments);
    g_free(info->allocator_settings);
    info->is_malloc_hidden = image->flags & IMAGE_MALLOC_HIDDEN;
    info->tells_call_facts = image->flags & IMAGE_TELLS_CALL_FACTS;
    info->is_attached = image->flags & IMAGE_ATTACHED;
    info->allocator = log_index_take_string(file, &cursor, end);
    info->allocator_version = log_index_take_string(file, &cursor, end);
    info->arguments = take_strings(file, &cursor, end, MIN(image->argument_count, MAX_STRINGS));
    info->allocator_settings = take_strings(file, &cursor, end, MAX_STRINGS);
    file->program_module = image->program_module;
}

void image_index_add_module(LogFile *file, const ModulePayload *payload, const char *end)
{
    const char *text = (const char *)(payload + 1);
    char build_id[2 * LOG_MAX_BUILD_ID_BYTES + 1] = "";
    for (size_t i = 0; i < MIN(payload->build_id_bytes, LOG_MAX_BUILD_ID_BYTES); i++)
        g_snprintf(build_id + 2 * i, 3, "%02x", payload->build_id[i]);
    g_autofree char *path = g_strndup(text, (gsize)(end - text));
    /* The kernel's mark on a file that was unlinked. Only a build id can tell it from a replacement. */
    if (*build_id && g_str_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    Module named = {path, *build_id ? build_id : NULL,
                    .role = payload->role <= MODULE_PROFILER ? (ModuleRole)payload->role : MODULE_LIBRARY};
    Module *module = g_hash_table_lookup(file->distinct_modules, &named);
    if (!module)
        g_hash_table_add(file->distinct_modules, module = module_copy(&named));
    g_hash_table_insert(file->modules, GUINT_TO_POINTER(payload->id), module);
}

void image_index_add_unhooked(LogFile *file, const UnhookedPayload *payload, const char *end)
{
    enum { MAX_FUNCTIONS = 256 };
    const Module *module = g_hash_table_lookup(file->modules, GUINT_TO_POINTER(payload->module));
    LogUnhooked unhooked = {module ? module->path : "a module", g_ptr_array_new()};
    const char *cursor = (const char *)(payload + 1);
    for (int i = 0; i < MAX_FUNCTIONS && cursor < end; i++) {
        char *name = log_index_take_string(file, &cursor, end);
        if (!g_ptr_array_find_with_equal_func(unhooked.functions, name, g_str_equal, NULL))
            g_ptr_array_add(unhooked.functions, name);
    }
    g_array_append_val(file->info.unhooked, unhooked);
}

void image_index_add_linked(LogFile *file, const LinkedPayload *payload, const char *end)
{
    const Module *module = g_hash_table_lookup(file->modules, GUINT_TO_POINTER(payload->module));
    LogLinked linked = {payload->id, (LinkedState)payload->state, payload->flags & LINKED_SERVES_MALLOC,
                        .module_path = module ? module->path : "",
                        .module_build_id = module ? module->build_id : NULL};
    char **strings[] = {&linked.allocator, &linked.version, &linked.prefix, &linked.culprit};
    const char *cursor = (const char *)(payload + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        *strings[i] = log_index_take_string(file, &cursor, end);
    g_array_append_val(file->info.linked, linked);
    file->info.missed_preinit |= payload->flags & LINKED_AFTER_PREINIT && payload->state == LINKED_RECORDED;
}

/* A plugin that is loaded again and again has an entry for each time, and the latest is the likeliest. */
const char *image_index_find_linked(const LogFile *file, uint32_t id)
{
    for (guint i = file->info.linked->len; i--;) {
        const LogLinked *linked = &g_array_index(file->info.linked, LogLinked, i);
        if (linked->id == id)
            return linked->allocator;
    }
    return NULL;
}

void image_index_settle(LogFile *file)
{
    const Module *program = g_hash_table_lookup(file->modules, GUINT_TO_POINTER(file->program_module));
    if (program && !*file->info.executable && !file->info.executable_build_id) {
        file->info.executable = program->path;
        file->info.executable_build_id = program->build_id;
    }
}
