/* The places where binaries and debug files are looked for, in order. */
#include "analyzer/symbols/file_search.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

typedef struct {
    const char *build_id;
    const GElf_Word *checksum; /* decides when there is no build id */
    bool needs_symbols;
    SearchFailure *failure;
    ElfFile *found;
} Search;

static bool is_same_build(const Search *search, const ElfFile *file)
{
    if (search->build_id)
        return g_strcmp0(search->build_id, file->build_id) == 0;
    return !search->checksum || elf_file_checksum(file) == *search->checksum;
}

/* Frees `path`. */
static void try_path(Search *search, char *path)
{
    g_autofree char *owned_path = path;
    if (search->found)
        return;
    g_autoptr(ElfFile) file = elf_file_open(owned_path);
    if (!file) {
        if (!search->failure->error_number)
            search->failure->error_number = errno;
    } else if (!is_same_build(search, file)) {
        if (!search->failure->other_build)
            search->failure->other_build = g_strdup(owned_path);
    } else if (!search->needs_symbols || elf_file_has_dwarf(file) ||
               elf_file_section(file, ".symtab", NULL)) {
        search->found = g_steal_pointer(&file);
    }
}

static GPtrArray *debug_dirs(const SymbolOptions *options)
{
    GPtrArray *dirs = g_ptr_array_new_with_free_func(g_free);
    for (char **dir = options->debug_dirs; dir && *dir; dir++)
        g_ptr_array_add(dirs, g_strdup(*dir));
    if (options->sysroot)
        g_ptr_array_add(dirs, g_build_filename(options->sysroot, SYSTEM_DEBUG_DIR, NULL));
    g_ptr_array_add(dirs, g_strdup(SYSTEM_DEBUG_DIR));
    return dirs;
}

static void try_build_id(Search *search, const GPtrArray *dirs)
{
    const char *id = search->build_id;
    for (guint i = 0; id && strlen(id) > 2 && i < dirs->len; i++)
        try_path(search, g_strdup_printf("%s/.build-id/%.2s/%s.debug", (char *)dirs->pdata[i], id, id + 2));
}

ElfFile *file_search_binary(const SymbolOptions *options, const char *path, const char *build_id,
                            SearchFailure *failure)
{
    Search search = {.build_id = build_id, .failure = failure};
    g_autofree char *name = g_path_get_basename(path);
    if (options->sysroot) {
        try_path(&search, g_build_filename(options->sysroot, path, NULL));
        try_path(&search, g_build_filename(options->sysroot, name, NULL));
    }
    /* With a sysroot, only a build id can show that this machine's file is the recorded one. */
    if (!options->sysroot || build_id)
        try_path(&search, g_strdup(path));
    for (char **dir = options->debug_dirs; dir && *dir; dir++)
        try_path(&search, g_build_filename(*dir, name, NULL));
    return search.found;
}

static void try_debuglink(Search *search, const char *link, const char *path, const ElfFile *binary,
                          const GPtrArray *dirs)
{
    g_autofree char *real_path = realpath(binary->path, NULL);
    g_autofree char *folder = g_path_get_dirname(real_path ?: binary->path);
    g_autofree char *recorded_folder = g_path_get_dirname(path);
    if (!g_str_has_suffix(binary->path, link))
        try_path(search, g_build_filename(folder, link, NULL));
    try_path(search, g_build_filename(folder, ".debug", link, NULL));
    for (guint i = 0; i < dirs->len; i++) {
        try_path(search, g_build_filename(dirs->pdata[i], recorded_folder, link, NULL));
        try_path(search, g_build_filename(dirs->pdata[i], link, NULL));
    }
}

ElfFile *file_search_debug(const SymbolOptions *options, const char *path, const char *build_id,
                           const ElfFile *binary, SearchFailure *failure)
{
    Search search = {.build_id = build_id, .needs_symbols = true, .failure = failure};
    g_autoptr(GPtrArray) dirs = debug_dirs(options);
    try_build_id(&search, dirs);

    GElf_Word checksum;
    const char *link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
    if (link) {
        search.checksum = &checksum;
        try_debuglink(&search, link, path, binary, dirs);
    }
    g_autofree char *name = g_path_get_basename(path);
    for (char **dir = options->debug_dirs; build_id && dir && *dir; dir++) {
        try_path(&search, g_strdup_printf("%s/%s.debug", *dir, name));
        try_path(&search, g_build_filename(*dir, name, NULL));
    }
    return search.found;
}

ElfFile *file_search_debuginfod(const char *build_id)
{
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    if (!build_id || !servers || !*servers)
        return NULL;
    /* Loaded on demand: it brings in curl and TLS, which would slow every start. */
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
    if (!library)
        return NULL;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;

    SearchFailure failure = {0};
    Search search = {.build_id = build_id, .needs_symbols = true, .failure = &failure};
    if (client) {
        char *path = NULL;
        int descriptor = find(client, build_id, 0, &path);
        if (descriptor >= 0) {
            close(descriptor);
            try_path(&search, path);
        }
        end(client);
    }
    dlclose(library);
    g_free(failure.other_build);
    return search.found;
}

ElfFile *file_search_shared_debug(const SymbolOptions *options, const ElfFile *debug, const char **name)
{
    /* The section holds a path, a zero and a build id. */
    const Elf_Data *data = elf_file_section_bytes(debug, ".gnu_debugaltlink", NULL);
    const char *path_end = data ? memchr(data->d_buf, 0, data->d_size) : NULL;
    if (!path_end)
        return NULL;
    *name = data->d_buf;
    g_autofree char *build_id = build_id_to_hex(path_end + 1, data->d_size - strlen(*name) - 1);

    SearchFailure failure = {0};
    Search search = {.build_id = build_id, .failure = &failure};
    g_autoptr(GPtrArray) dirs = debug_dirs(options);
    try_build_id(&search, dirs);
    g_autofree char *real_path = realpath(debug->path, NULL);
    g_autofree char *folder = g_path_get_dirname(real_path ?: "/");
    try_path(&search, g_canonicalize_filename(*name, folder));
    if (options->sysroot)
        try_path(&search, g_build_filename(options->sysroot, *name, NULL));
    g_autofree char *base_name = g_path_get_basename(*name);
    for (guint i = 0; i < dirs->len; i++)
        try_path(&search, g_build_filename(dirs->pdata[i], base_name, NULL));
    g_free(failure.other_build);
    return search.found ?: file_search_debuginfod(build_id);
}
