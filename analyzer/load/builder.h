/* Makes a profile and its view from the passes over one process after another. It reads no log itself. */
#pragma once

#include "analyzer/load/log_notes.h"
#include "analyzer/load/process_list.h"
#include "analyzer/profile/view.h"

typedef struct Builder Builder;

typedef struct {
    const GArray *suppressions; /* may be NULL */
    LeadOptions lead;
    bool has_some_processes; /* the user chose them */
} BuildOptions;

/* Borrows the context, and what the options point to. */
Builder *builder_new(PassContext *context, const BuildOptions *options);
void builder_free(Builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)

/* One that has added the same, to finish while the original goes on. */
Builder *builder_copy(const Builder *builder);

/*
 * Adds what the pass has seen so far, unless the process never ran within the range. The pass can go on,
 * unless it `is_over`.
 */
void builder_add_process(Builder *builder, Pass *pass, const LogInfo *log, const LogProcess *process);

/* What the judge said of each process. They live as long as the builder. */
void *const *builder_judgements(const Builder *builder);

/*
 * Returns the view, and with it the profile; both live as long as the builder, which takes no more processes.
 * Fails if the range names an unknown phase, or no process ran within it. It uses the notes up.
 */
const View *builder_finish(Builder *builder, LogNotes *notes, bool with_inclusive, GError **error);
