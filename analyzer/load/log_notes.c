/* Turns the gaps in logs into warnings, and matches started programs with their logs. */
#include "analyzer/load/log_notes.h"

typedef struct {
    UnfollowedChild child;
    uint64_t run_id;
    uint64_t parent_start_ns;
} StartedChild;

struct LogNotes {
    GArray *children; /* StartedChild; those of final logs come first */
    guint final_count;
    GHashTable *images;   /* "RUN PID" to the start of the latest log whose first process that is */
    GHashTable *programs; /* those that the symbolizer has checked, by path and build id */
};

LogNotes *log_notes_new(void)
{
    LogNotes *notes = g_new0(LogNotes, 1);
    notes->children = g_array_new(FALSE, FALSE, sizeof(StartedChild));
    notes->images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    notes->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return notes;
}

void log_notes_free(LogNotes *notes)
{
    if (!notes)
        return;
    g_array_unref(notes->children);
    g_hash_table_unref(notes->images);
    g_hash_table_unref(notes->programs);
    g_free(notes);
}

void log_notes_warn_of_set(ProfileBuilder *builder, const LogSet *logs)
{
    for (guint i = 0; i < logs->unreadable->len; i++)
        profile_builder_warn(builder, true, "%s", (const char *)logs->unreadable->pdata[i]);
    for (guint i = 0; i < logs->notes->len; i++)
        profile_builder_warn(builder, false, "%s", (const char *)logs->notes->pdata[i]);
}

static char *image_key(uint64_t run_id, uint32_t pid)
{
    return g_strdup_printf("%jx %u", (uintmax_t)run_id, pid);
}

static uint64_t image_start_ns(const LogNotes *notes, uint64_t run_id, uint32_t pid)
{
    g_autofree char *key = image_key(run_id, pid);
    const uint64_t *start_ns = g_hash_table_lookup(notes->images, key);
    return start_ns ? *start_ns : 0;
}

void log_notes_add_image(LogNotes *notes, const LogInfo *log)
{
    const LogSummary *summary = &log->summary;
    uint32_t pid = g_array_index(log->processes, LogProcess, 0).pid;
    if (summary->start_monotonic_ns > image_start_ns(notes, summary->run_id, pid))
        g_hash_table_insert(notes->images, image_key(summary->run_id, pid),
                            g_memdup2(&summary->start_monotonic_ns, sizeof(uint64_t)));
}

static void note_unhooked(ProfileBuilder *builder, const LogUnhooked *unhooked)
{
    enum { MOST_NAMED = 4 };
    g_autoptr(GString) names = g_string_new("");
    for (guint i = 0; i < MIN(unhooked->functions->len, MOST_NAMED); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", (const char *)unhooked->functions->pdata[i]);
    if (unhooked->functions->len > MOST_NAMED)
        g_string_append_printf(names, " and %u more", unhooked->functions->len - MOST_NAMED);
    profile_builder_warn(
        builder, true,
        "%s imports %s; such calls are not recorded, so the blocks that they allocate are missing, and "
        "those that they free look live; to see them, use malloc and free there",
        unhooked->module_path, names->str);
}

static void note_gaps(LogNotes *notes, ProfileBuilder *builder, const LogInfo *log)
{
    Profile *profile = profile_builder_profile(builder);
    for (guint i = 0; i < log->losses->len; i++) {
        const char *loss = g_ptr_array_index(log->losses, i);
        if (strstr(loss, log->path))
            profile_builder_warn(builder, true, "%s", loss);
        else
            profile_builder_warn(builder, true, "%s: %s", log->path, loss);
    }
    profile->has_reported_blocks |= log->has_reported_blocks;
    if (log->is_malloc_hidden && !log->has_reported_blocks)
        profile_builder_warn(
            builder, true,
            "%s: the program or an earlier preload defines malloc, so its calls went unseen; build it "
            "with the system's allocator, and put libheapprof.so first in LD_PRELOAD",
            log->executable);
    for (guint i = 0; i < log->unhooked->len; i++)
        note_unhooked(builder, &g_array_index(log->unhooked, LogUnhooked, i));
    if (log->is_running_a_guess)
        profile_builder_warn(builder, false,
                             "%s: whether its program still runs cannot be seen from here; as the log has %s "
                             "lately, it is taken to %s",
                             log->path, log->summary.is_running ? "changed" : "not changed",
                             log->summary.is_running ? "be running" : "have ended");
    if (log->was_paused)
        profile_builder_warn(builder, false,
                             "%s: it paused the recording, and what it allocated then is not counted",
                             log->executable);
    if (log->is_attached)
        profile_builder_warn(builder, false,
                             "%s: recording began while it ran, so older blocks are not counted",
                             log->executable);
    if (g_hash_table_add(notes->programs, g_strjoin(" ", log->executable, log->executable_build_id, NULL)))
        profile->has_linked_allocator |= !!symbolizer_find_linked_allocator(
            profile->symbolizer, log->executable, log->executable_build_id);
}

void log_notes_add(LogNotes *notes, ProfileBuilder *builder, const LogInfo *log, bool is_final)
{
    note_gaps(notes, builder, log);
    GStringChunk *strings = profile_builder_profile(builder)->strings;
    for (guint i = 0; i < log->children->len; i++) {
        const LogChild *child = &g_array_index(log->children, LogChild, i);
        StartedChild started = {
            {child->pid, g_string_chunk_insert_const(strings, child->path), child->has_preload},
            log->summary.run_id,
            log->summary.start_monotonic_ns};
        g_array_append_val(notes->children, started);
    }
    if (is_final)
        notes->final_count = notes->children->len;
}

/* An exec keeps its pid, so the log that names a child may have that pid too; the child's is a later one. */
void log_notes_list_unfollowed(LogNotes *notes, Profile *profile)
{
    for (guint i = 0; i < notes->children->len; i++) {
        const StartedChild *started = &g_array_index(notes->children, StartedChild, i);
        uint32_t pid = started->child.pid;
        bool is_followed = pid ? image_start_ns(notes, started->run_id, pid) > started->parent_start_ns
                               : started->child.has_preload;
        if (!is_followed)
            g_array_append_val(profile->unfollowed, started->child);
    }
    g_array_set_size(notes->children, notes->final_count);
}
