/* Turns the gaps in logs into warnings. */
#include "analyzer/load/log_notes.h"

#include "analyzer/base/error.h"

enum { LISTED_NAMES = 12 };

G_GNUC_PRINTF(3, 4) static void add_note(LogNotes *notes, bool is_loss, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(is_loss ? notes->losses : notes->remarks,
                    g_string_chunk_insert_const(notes->strings, text));
}

LogNotes *log_notes_new(GStringChunk *strings, const LogSet *logs)
{
    LogNotes *notes = g_new(LogNotes, 1);
    *notes = (LogNotes){strings, g_ptr_array_new(), g_ptr_array_new(), family_new(strings),
                        .names = g_ptr_array_new()};
    for (guint i = 0; i < logs->unreadable->len; i++)
        add_note(notes, true, "%s", (const char *)logs->unreadable->pdata[i]);
    for (guint i = 0; i < logs->notes->len; i++)
        add_note(notes, false, "%s", (const char *)logs->notes->pdata[i]);
    return notes;
}

LogNotes *log_notes_copy(const LogNotes *notes)
{
    LogNotes copy = {notes->strings,
                     g_ptr_array_copy(notes->losses, NULL, NULL),
                     g_ptr_array_copy(notes->remarks, NULL, NULL),
                     family_copy(notes->family),
                     g_ptr_array_copy(notes->names, NULL, NULL),
                     notes->first_failure};
    return g_memdup2(&copy, sizeof copy);
}

void log_notes_free(LogNotes *notes)
{
    g_ptr_array_unref(notes->losses);
    g_ptr_array_unref(notes->remarks);
    family_free(notes->family);
    g_ptr_array_unref(notes->names);
    g_free(notes);
}

void log_notes_add_failure(LogNotes *notes, const char *sentence)
{
    add_note(notes, true, "%s", sentence);
    notes->first_failure = notes->first_failure ?: notes->losses->pdata[notes->losses->len - 1];
}

void log_notes_add_program(LogNotes *notes, const LogInfo *log)
{
    g_autofree char *name = log_info_program_name(log);
    if (notes->names->len < LISTED_NAMES &&
        !g_ptr_array_find_with_equal_func(notes->names, name, g_str_equal, NULL))
        g_ptr_array_add(notes->names, g_string_chunk_insert_const(notes->strings, name));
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
        g_set_error_literal(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_LOG, notes->first_failure);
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
