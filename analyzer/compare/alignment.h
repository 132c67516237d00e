/* Pairs the items of two lists so that no two pairs cross, and their scores sum to the most. */
#pragma once

#include <glib.h>

typedef struct {
    /* 0 forbids the pair. */
    unsigned (*score)(void *context, guint old_index, guint new_index);
    /* Called for each chosen pair, once all scores have been asked for. */
    void (*pair)(void *context, guint old_index, guint new_index);
    void *context;
} Aligner;

/* Two lists of over 256 items are searched near their diagonal, so time and memory grow with their length. */
void alignment_run(const Aligner *aligner, guint old_count, guint new_count);
