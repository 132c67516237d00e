/* Finds libheapprof.so and names it in a way that LD_PRELOAD can carry. */
#include "companion/launch/library.h"

#include "analyzer/base/error.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libheapprof.so"

/* The loader splits LD_PRELOAD at the first two and expands the third; nothing escapes them. */
#define LOADER_CHARACTERS " :$"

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

static bool link_under_plain_name(Library *library, const char *real_path, GError **error)
{
    const char *parent = g_get_tmp_dir();
    if (!g_path_is_absolute(parent) || strpbrk(parent, LOADER_CHARACTERS))
        parent = "/tmp";
    library->link_folder = g_build_filename(parent, "heapprof-XXXXXX", NULL);
    /* Open to all, because the program may change user and then run another. */
    if (g_mkdtemp(library->link_folder) && g_chmod(library->link_folder, 0755) == 0) {
        library->path = g_build_filename(library->link_folder, LIBRARY_NAME, NULL);
        if (symlink(real_path, library->path) == 0)
            return true;
    }
    g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_SYSTEM,
                "%s: LD_PRELOAD cannot hold this path, and no link to it can be made in %s: %s; "
                "set TMPDIR to a writable directory",
                real_path, parent, g_strerror(errno));
    library_release(library, false);
    return false;
}

bool library_find(Library *library, GError **error)
{
    *library = (Library){0};
    g_autofree char *path = installed_file_find(LIBRARY_NAME, HEAPPROF_LIBDIR, error);
    if (!path)
        return false;
    if (strpbrk(path, LOADER_CHARACTERS))
        return link_under_plain_name(library, path, error);
    library->path = g_steal_pointer(&path);
    return true;
}

void library_release(Library *library, bool is_in_use)
{
    if (library->link_folder && library->path && !is_in_use) {
        g_unlink(library->path);
        g_rmdir(library->link_folder);
    }
    g_clear_pointer(&library->path, g_free);
    g_clear_pointer(&library->link_folder, g_free);
}

char **library_preload(char **environment, const char *library_path)
{
    const char *existing = g_environ_getenv(environment, "LD_PRELOAD");
    g_auto(GStrv) entries = g_strsplit_set(existing ? existing : "", " :", -1);
    g_autoptr(GString) list = g_string_new(library_path);
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *name = g_path_get_basename(*entry);
        if (**entry && !g_str_equal(name, LIBRARY_NAME))
            g_string_append_printf(list, ":%s", *entry);
    }
    return g_environ_setenv(environment, "LD_PRELOAD", list->str, TRUE);
}
