/* Passes over batches that a test makes up. Frames lie in no module, so each address is a line of its own. */
#pragma once

#include "analyzer/load/builder.h"
#include "analyzer/symbols/own_line.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const LogInfo MADE_UP_LOG = {.processes = &(GArray){.len = 1},
                                    .executable = "/bin/app",
                                    .arguments = (char *[]){"app", NULL},
                                    .allocator = "glibc",
                                    .allocator_settings = (char *[]){NULL},
                                    .allocator_version = ""};

static inline PassContext *made_up_context(TimeRange range, SelectionOptions selection, CellKind cells)
{
    return pass_context_new(NULL, range, &selection, cells);
}

/* Each letter is a frame, outermost first. */
static inline StackId made_up_stack(PassContext *context, StackId stack, const char *frames)
{
    for (; *frames; frames++)
        stack = stack_table_add_stack(context->stacks, stack,
                                      stack_table_add_frame(context->stacks, MODULE_NONE, (uint64_t)*frames));
    return stack;
}

/* Stack n of the result counts towards row n / `per_line`. The first `per_line` are not to be used. */
static inline StackId *made_up_stacks(PassContext *context, uint32_t count, uint32_t per_line)
{
    StackId *stacks = g_new(StackId, count);
    for (uint32_t i = 0; i < count; i++) {
        stacks[i] = made_up_stack(context, STACK_ROOT,
                                  (char[]){(char)('0' + i % per_line), (char)('a' + i / per_line), 0});
        if (i >= per_line)
            row_index_add(&context->lines, own_line_find(context->symbolizer, stacks[i]));
    }
    return stacks;
}

static inline void made_up_process(Builder *builder, PassContext *context, uint64_t rss_bytes,
                                   const Event *events, size_t count)
{
    LogProcess process = {.pid = 1, .end_ns = 1000000};
    g_autoptr(Pass) pass = pass_new(context, &MADE_UP_LOG, &process, 0);
    pass_feed(pass, &(Batch){.events = events, .event_count = count});
    pass_feed(pass, &(Batch){.kind = BATCH_READING,
                             .reading = {.rss_bytes = rss_bytes, .high_rss_bytes = rss_bytes}});
    builder_add_process(builder, pass, &MADE_UP_LOG, &process);
}

static inline const View *made_up_view(Builder *builder)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(LogNotes) notes = log_notes_new(NULL, &(LogSet){.unreadable = none, .notes = none});
    return builder_finish(builder, notes, true, NULL);
}
