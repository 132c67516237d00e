/* This process's entry in the log's list of writers; preload/format/writers.h says what the list is for. */
#pragma once

#include "preload/format/layout.h"

#include <stdbool.h>

typedef enum {
    WRITER_ABSENT,   /* it may touch nothing but the header's page, which no trim cuts off */
    WRITER_EXPECTED, /* a new child that its parent has counted as unlisted */
    WRITER_UNLISTED,
    WRITER_LISTED,
} WriterState;

typedef struct {
    WriterState state;
    uint32_t pid;
    uint32_t index;         /* in the list, if it is listed */
    bool is_same_namespace; /* as the list's pids */
} WriterEntry;

/* Puts a list with only the calling process into the header of the new file `fd`. */
WriterEntry writer_list_start(LogWriters *writers, int fd);

/* Counts a child that is about to be forked. The caller must be a writer. */
void writer_list_expect_child(LogWriters *writers);

/* A forked child's entry. `is_expected` says that its parent has called writer_list_expect_child(). */
WriterEntry writer_list_entry_of_child(WriterEntry parent, uint32_t pid, bool is_expected);

/* Unless the process is expected, it must hold the shared lock through a descriptor. */
void writer_list_join(LogWriters *writers, WriterEntry *entry);

void writer_list_leave(LogWriters *writers, WriterEntry *entry);
