/* Reads CHUNK_IMAGE, CHUNK_MODULE and CHUNK_UNHOOKED. */
#include "analyzer/log/image_index.h"

#include "analyzer/base/arrays.h"

static void unhooked_clear(void *data)
{
    LogUnhooked *unhooked = data;
    g_free(unhooked->module_path);
    g_ptr_array_unref(unhooked->functions);
}

static void image_clear(LogInfo *info)
{
    g_strfreev(info->arguments);
    g_free(info->allocator);
    g_free(info->allocator_version);
    g_strfreev(info->allocator_settings);
}

void image_index_init(LogFile *file)
{
    LogInfo *info = &file->info;
    info->executable = g_strdup("");
    info->arguments = g_new0(char *, 1);
    info->allocator = g_strdup("unknown");
    info->allocator_version = g_strdup("");
    info->allocator_settings = g_new0(char *, 1);
    info->unhooked = array_of(sizeof(LogUnhooked), unhooked_clear);
    file->modules = g_hash_table_new(NULL, NULL);
    file->distinct_modules = module_table_new();
}

void image_index_clear(LogFile *file)
{
    LogInfo *info = &file->info;
    image_clear(info);
    g_free(info->executable);
    g_free(info->executable_build_id);
    g_array_unref(info->unhooked);
    g_hash_table_unref(file->modules);
    g_hash_table_unref(file->distinct_modules);
}

static char **take_strings(const char **cursor, const char *end, uint32_t most)
{
    GPtrArray *strings = g_ptr_array_new();
    while (strings->len < most && *cursor < end)
        g_ptr_array_add(strings, payload_take_string(cursor, end));
    g_ptr_array_add(strings, NULL);
    return (char **)g_ptr_array_free(strings, FALSE);
}

void image_index_add_image(LogFile *file, const ImagePayload *image, const char *end)
{
    enum { MAX_STRINGS = 1 << 16 };
    LogInfo *info = &file->info;
    const char *cursor = (const char *)(image + 1);
    image_clear(info);
    info->is_malloc_hidden = image->flags & IMAGE_MALLOC_HIDDEN;
    info->tells_call_facts = image->flags & IMAGE_TELLS_CALL_FACTS;
    info->is_attached = image->flags & IMAGE_ATTACHED;
    info->allocator = payload_take_string(&cursor, end);
    info->allocator_version = payload_take_string(&cursor, end);
    info->arguments = take_strings(&cursor, end, MIN(image->argument_count, MAX_STRINGS));
    info->allocator_settings = take_strings(&cursor, end, MAX_STRINGS);
    file->program_module = image->program_module;
}

void image_index_add_module(LogFile *file, const ModulePayload *payload, const char *end)
{
    const char *cursor = (const char *)(payload + 1);
    char build_id[2 * LOG_MAX_BUILD_ID_BYTES + 1] = "";
    for (size_t i = 0; i < 2 * (size_t)MIN(payload->build_id_bytes, LOG_MAX_BUILD_ID_BYTES); i++)
        build_id[i] = "0123456789abcdef"[payload->build_id[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    g_autofree char *path = payload_take_string(&cursor, end);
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
    LogUnhooked unhooked = {g_strdup(module ? module->path : "a module"),
                            g_ptr_array_new_with_free_func(g_free)};
    const char *cursor = (const char *)(payload + 1);
    for (int i = 0; i < MAX_FUNCTIONS && cursor < end; i++) {
        g_autofree char *name = payload_take_string(&cursor, end);
        if (!g_ptr_array_find_with_equal_func(unhooked.functions, name, g_str_equal, NULL))
            g_ptr_array_add(unhooked.functions, g_steal_pointer(&name));
    }
    g_array_append_val(file->info.unhooked, unhooked);
}

void image_index_settle(LogFile *file)
{
    const Module *program = g_hash_table_lookup(file->modules, GUINT_TO_POINTER(file->program_module));
    if (program && !*file->info.executable && !file->info.executable_build_id) {
        g_free(file->info.executable);
        file->info.executable = g_strdup(program->path);
        file->info.executable_build_id = g_strdup(program->build_id);
    }
}
