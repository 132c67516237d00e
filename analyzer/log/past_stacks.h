/* The frames and stacks that the processes of a checkpoint share. Private to this folder. */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/log/stack_map.h"

/* Turns the columns into the arrays of `file->checkpoint`, once. */
void past_stacks_parse(LogFile *file);

/* Gives one reader's ids to them, as they are asked for. Set the source, and leave the rest zero. */
typedef struct {
    StackSource *source;
    IdMap ids; /* plus one; the owner clears it */
} PastStacks;

/* A number that is out of range gives an unknown frame or stack. */
FrameId past_stacks_frame(PastStacks *stacks, uint64_t number);
StackId past_stacks_stack(PastStacks *stacks, uint64_t number);

/* Writes a whole table, so that its ids are the numbers. Its modules are among the file's. */
void past_stacks_write(Columns *columns, const LogFile *file, const StackTable *table);
