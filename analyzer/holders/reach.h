/*
 * Gives each block to the first kind of root that reaches it, and finds the heads of what none reaches. It
 * sets EDGE_KEPT on the edges that agree with this, so a cursor on a stack takes nothing from a static.
 */
#pragma once

#include "analyzer/holders/block_index.h"
#include "analyzer/holders/pointer_graph.h"

/* Roots of this rank or above are memory of unknown use. They come after the weak edges of the others. */
enum { RANK_DOUBTFUL = 1 << 20 };

typedef enum { HEAD_NONE, HEAD_UNSURE, HEAD_LOST, HEAD_CYCLE } HeadKind;

/* Asked of each block that no root reaches: whether it is certainly lost, unless an unsure one reaches it. */
typedef struct {
    bool (*is_sure)(void *context, uint32_t block);
    void *context;
} LossJudge;

typedef struct {
    GArray *entries; /* uint32_t: the roots, and then the heads */
    uint8_t *heads;  /* HeadKind, by node */
} Reach;

/* `ranks` has one number for each root. The lowest come first, and equal ones share what they both reach. */
Reach reach_find(PointerGraph *graph, const BlockIndex *index, const uint32_t *ranks, LossJudge judge);
void reach_clear(Reach *reach);
