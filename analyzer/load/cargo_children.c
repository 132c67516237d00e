/* Finds them by name, and their descendants by pid. */
#include "analyzer/load/cargo_children.h"

#include "preload/format/cargo.h"

void cargo_children_remove(GArray *unfollowed)
{
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    UnfollowedChild *children = (UnfollowedChild *)(void *)unfollowed->data;
    for (guint count = G_MAXUINT; unfollowed->len < count;) {
        count = unfollowed->len;
        guint kept = 0;
        for (guint i = 0; i < count; i++) {
            /* With the preload it would have left a log, had the recorder not stood aside. */
            bool is_cargos = (children[i].has_preload && is_cargos_program(children[i].path)) ||
                             g_hash_table_contains(pids, GUINT_TO_POINTER(children[i].pid)) ||
                             g_hash_table_contains(pids, GUINT_TO_POINTER(children[i].parent_pid));
            if (!is_cargos)
                children[kept++] = children[i];
            else if (children[i].pid)
                g_hash_table_add(pids, GUINT_TO_POINTER(children[i].pid));
        }
        g_array_set_size(unfollowed, kept);
    }
}
