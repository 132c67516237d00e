/* Finds our other files from the place of the command. */
#include "companion/launch/installed_file.h"

#include "analyzer/base/error.h"

#include <unistd.h>

/* Where a configured folder is if the command's installation was moved as a whole. */
static char *relocated_folder(const char *command_folder, const char *folder)
{
    g_autofree char *bindir = g_canonicalize_filename(HEAPPROF_BINDIR, "/");
    g_autofree char *target = g_canonicalize_filename(folder, "/");
    g_auto(GStrv) from = g_strsplit(bindir, "/", -1);
    g_auto(GStrv) to = g_strsplit(target, "/", -1);
    size_t shared = 0;
    while (from[shared] && to[shared] && g_str_equal(from[shared], to[shared]))
        shared++;
    g_autoptr(GString) way = g_string_new(".");
    for (size_t i = shared; from[i]; i++)
        g_string_append(way, "/..");
    for (size_t i = shared; to[i]; i++)
        g_string_append_printf(way, "/%s", to[i]);
    return g_canonicalize_filename(way->str, command_folder);
}

char *installed_file_find(const char *name, const char *folder, GError **error)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *beside = command ? g_path_get_dirname(command) : g_strdup(HEAPPROF_BINDIR);
    g_autofree char *relocated = relocated_folder(beside, folder);
    const char *folders[] = {beside, relocated, folder};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], name, NULL);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_SYSTEM,
                "cannot find %s in %s or %s; run 'make install' again", name, relocated, beside);
    return NULL;
}
