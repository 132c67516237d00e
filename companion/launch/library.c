/* Finds libheapprof.so and names it in a way that LD_PRELOAD can carry. */
#include "companion/launch/library.h"

#include "analyzer/base/error.h"
#include "companion/launch/installed_file.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libheapprof.so"

/* The loader splits LD_PRELOAD at the first two and expands the third; nothing escapes them. */
#define LOADER_CHARACTERS " :$"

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
