/* Turns the gaps in logs into warnings. */
#include "analyzer/load/log_notes.h"

#include "analyzer/base/error.h"

enum { LISTED_NAMES = 12 };

typedef struct {
    const char *sentence; /* interned */
    bool is_loss;
} Note;

struct LogNotes {
    GStringChunk *strings;
    GArray *notes;
    Family *family;
    GPtrArray *names; /* of the first few programs */
    GError *first_failure;
};

G_GNUC_PRINTF(3, 4) static void add_note(LogNotes *notes, bool is_loss, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_val(notes->notes, ((Note){g_string_chunk_insert_const(notes->strings, text), is_loss}));
}

LogNotes *log_notes_new(GStringChunk *strings, const LogSet *logs)
{
    LogNotes *notes = g_new(LogNotes, 1);
    *notes = (LogNotes){strings, g_array_new(FALSE, FALSE, sizeof(Note)), family_new(strings),
                        .names = g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < logs->unreadable->len; i++)
        add_note(notes, true, "%s", (const char *)logs->unreadable->pdata[i]);
    for (guint i = 0; i < logs->notes->len; i++)
        add_note(notes, false, "%s", (const char *)logs->notes->pdata[i]);
    return notes;
}

void log_notes_free(LogNotes *notes)
{
    g_array_unref(notes->notes);
    family_free(notes->family);
    g_ptr_array_unref(notes->names);
    g_clear_error(&notes->first_failure);
    g_free(notes);
}

void log_notes_add_failure(LogNotes *notes, GError *error)
{
    add_note(notes, true, "%s", error->message);
    if (notes->first_failure)
        g_error_free(error);
    else
        notes->first_failure = error;
}

void log_notes_add_program(LogNotes *notes, const LogInfo *log)
{
    g_autofree char *name = log_info_program_name(log);
    if (notes->names->len < LISTED_NAMES &&
        !g_ptr_array_find_with_equal_func(notes->names, name, g_str_equal, NULL))
        g_ptr_array_add(notes->names, g_steal_pointer(&name));
}

void log_notes_explain_no_process(const LogNotes *notes, const char *wanted, const char *open_path,
                                  GError **error)
{
    if (notes->names->len) {
        g_autoptr(GString) names = g_string_new(notes->names->pdata[0]);
        for (guint i = 1; i < notes->names->len; i++)
            g_string_append_printf(names, ", %s", (const char *)notes->names->pdata[i]);
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT,
                    "no process has the name or pid '%s'%s; the logs hold: %s", wanted,
                    open_path ? " so far" : "", names->str);
    } else if (notes->first_failure) {
        g_propagate_error(error, g_error_copy(notes->first_failure));
    } else {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_LOG, "%s: no process is logged yet; try again",
                    open_path);
    }
}

static void note_unhooked(LogNotes *notes, const LogUnhooked *unhooked)
{
    enum { MOST_NAMED = 4 };
    g_autoptr(GString) names = g_string_new("");
    for (guint i = 0; i < MIN(unhooked->functions->len, MOST_NAMED); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", (const char *)unhooked->functions->pdata[i]);
    if (unhooked->functions->len > MOST_NAMED)
        g_string_append_printf(names, " and %u more", unhooked->functions->len - MOST_NAMED);
    add_note(notes, true,
             "%s imports %s; such calls are not recorded, so the blocks that they allocate are missing, and "
             "those that they free look live; to see them, use malloc and free there",
             unhooked->module_path, names->str);
}

static void note_gaps(LogNotes *notes, const LogInfo *log)
{
    for (guint i = 0; i < log->losses->len; i++) {
        const char *loss = g_ptr_array_index(log->losses, i);
        if (strstr(loss, log->path))
            add_note(notes, true, "%s", loss);
        else
            add_note(notes, true, "%s: %s", log->path, loss);
    }
    for (guint i = 0; i < log->unhooked->len; i++)
        note_unhooked(notes, &g_array_index(log->unhooked, LogUnhooked, i));
    if (log->is_running_a_guess)
        add_note(notes, false,
                 "%s: whether its program still runs cannot be seen from here; as the log has %s "
                 "lately, it is taken to %s",
                 log->path, log->summary.is_running ? "changed" : "not changed",
                 log->summary.is_running ? "be running" : "have ended");
    if (log->was_paused)
        add_note(notes, false, "%s: it paused the recording, and what it allocated then is not counted",
                 log->executable);
    if (log->missed_preinit && !log->is_attached)
        add_note(notes, false, "%s: calls to its linked-in allocator from .preinit_array may not be counted",
                 log->executable);
    if (log->is_attached)
        add_note(notes, false, "%s: recording began while it ran, so older blocks are not counted",
                 log->executable);
}

void log_notes_add(LogNotes *notes, const LogInfo *log, bool is_chosen)
{
    if (is_chosen)
        note_gaps(notes, log);
    family_add_log(notes->family, log, is_chosen);
}

LogGaps log_notes_list(LogNotes *notes, const GArray *unfinished)
{
    guint note_count = notes->notes->len;
    LogGaps gaps = {g_ptr_array_new(), true, family_copy(notes->family)};
    for (guint i = 0; i < unfinished->len; i++) {
        const UnfinishedLog *log = &g_array_index(unfinished, UnfinishedLog, i);
        if (log->is_chosen)
            note_gaps(notes, log->info);
        family_add_log(gaps.family, log->info, log->is_chosen);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int is_loss = true; is_loss >= false; is_loss--) {
        for (guint i = 0; i < notes->notes->len; i++) {
            const Note *note = &g_array_index(notes->notes, Note, i);
            gaps.is_complete &= !note->is_loss;
            if (note->is_loss == is_loss && g_hash_table_add(seen, (void *)note->sentence))
                g_ptr_array_add(gaps.warnings, (void *)note->sentence);
        }
    }
    g_array_set_size(notes->notes, note_count);
    return gaps;
}
