/* What a symbolizer has learnt so far. Private to this folder. */
#pragma once

#include "analyzer/symbols/source_paths.h"
#include "analyzer/symbols/stack_search.h"

/* A yes or no that is worked out once. */
typedef enum { MEMO_UNREAD, MEMO_YES, MEMO_NO } Memo;

typedef struct {
    Location *locations; /* NULL until described */
    uint32_t count;
    bool is_nameless;
    Memo calls_wrapper;   /* by what its call instruction names */
    Memo is_small_helper; /* by the shape of its function */
} ResolvedFrame;

/* What own_line.c seeks on a stack. */
typedef enum {
    SEEK_OWN,
    SEEK_CALLER,
    SEEK_SHOWN,
    SEEK_BEYOND_STD,
    SEEK_PURPOSE,
    SEEK_GROWTH,
    SEARCH_COUNT
} Sought;

struct Symbolizer {
    const StackTable *stacks;
    SymbolOptions options;
    GArray *frames;  /* ResolvedFrame, by FrameId */
    GArray *modules; /* OpenModule, by ModuleId */
    GStringChunk *strings;
    GHashTable *names; /* the address of a symbol's text to FunctionName */
    AnswerSet *answers;
    GArray *source_frames;
    SourcePaths *paths;
    Problems *problems;
    GHashTable *is_user_code; /* a module's role, build id and path to a boolean */
    StackSearch searches[SEARCH_COUNT];
    IdMap is_hook;          /* by frame: whether it is the profiler's; empty while none is */
    FrameId examined_count; /* the frames that it covers */
    IdMap growth_of_frame;  /* a Memo: whether what SEEK_GROWTH finds in a frame is named for growing */
};

/* Each does its work on first use. The result moves when the stack table has grown. */
OpenModule *symbolizer_module(Symbolizer *symbolizer, ModuleId id);
ResolvedFrame *symbolizer_frame(Symbolizer *symbolizer, FrameId frame);
