/*
 * Polls the logs, more often the more lately a slot was handed over. A wake-up would cost the program a call.
 */
#include "companion/watch/packing.h"

#include "analyzer/log/log_finish.h"
#include "analyzer/log/slot_packer.h"
#include "companion/watch/log_chore.h"

#include <unistd.h>

/* The busiest thread fills a slot in about 1.5 ms. */
enum { SHORTEST_REST_US = 400, LONGEST_REST_US = 100000, RESTS_PER_LULL = 2 };

struct Packing {
    uint64_t run_id;
    LogChore *chore;
    ThinChunks *thin; /* NULL until they are asked for */
    /* The rest is the thread's own. */
    SlotPacker *packer;
    GHashTable *descriptors; /* by path; -1 for a log that cannot be served */
    gint64 worked_us;
};

static void withdraw(void *descriptor)
{
    int fd = GPOINTER_TO_INT(descriptor);
    if (fd < 0)
        return;
    slot_packer_offer(fd, false);
    close(fd);
}

static int offer(const Packing *packing, const char *path)
{
    LogHeader header;
    int fd = log_open_to_append(path, &header);
    if (fd >= 0 && (header.run_id != packing->run_id || header.flags & LOG_FLAG_BUFFERED ||
                    log_file_size_limit() < log_full_size_bytes(&header))) {
        close(fd);
        return -1;
    }
    if (fd >= 0)
        slot_packer_offer(fd, true);
    return fd;
}

static gboolean is_unlisted(void *path, void *descriptor G_GNUC_UNUSED, void *paths)
{
    return !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL);
}

static gint64 do_round(void *context, const GPtrArray *paths, const gint *is_stopping)
{
    Packing *packing = context;
    packing->packer = packing->packer ?: slot_packer_new();
    g_hash_table_foreach_remove(packing->descriptors, is_unlisted, (void *)paths);
    bool has_worked = false;
    for (guint i = 0; i < paths->len && !g_atomic_int_get(is_stopping); i++) {
        void *descriptor = NULL;
        if (!g_hash_table_lookup_extended(packing->descriptors, paths->pdata[i], NULL, &descriptor)) {
            descriptor = GINT_TO_POINTER(offer(packing, paths->pdata[i]));
            g_hash_table_insert(packing->descriptors, g_strdup(paths->pdata[i]), descriptor);
            has_worked = true;
        }
        has_worked |=
            GPOINTER_TO_INT(descriptor) >= 0 && slot_packer_pack(packing->packer, GPOINTER_TO_INT(descriptor),
                                                                 g_atomic_pointer_get(&packing->thin));
    }
    gint64 now_us = g_get_monotonic_time();
    packing->worked_us = has_worked ? now_us : packing->worked_us;
    return has_worked
               ? 0
               : CLAMP((now_us - packing->worked_us) / RESTS_PER_LULL, SHORTEST_REST_US, LONGEST_REST_US);
}

Packing *packing_new(uint64_t run_id)
{
    Packing *packing = g_new(Packing, 1);
    *packing = (Packing){run_id, log_chore_new("packer", do_round, packing),
                         .descriptors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, withdraw)};
    return packing;
}

void packing_set_logs(Packing *packing, GPtrArray *paths)
{
    log_chore_set_logs(packing->chore, paths);
}

ThinChunks *packing_thin_chunks(Packing *packing)
{
    if (!packing->thin)
        g_atomic_pointer_set(&packing->thin, thin_chunks_new());
    return packing->thin;
}

void packing_free(Packing *packing)
{
    log_chore_free(packing->chore);
    g_hash_table_unref(packing->descriptors);
    g_clear_pointer(&packing->packer, slot_packer_free);
    g_clear_pointer(&packing->thin, thin_chunks_free);
    g_free(packing);
}
