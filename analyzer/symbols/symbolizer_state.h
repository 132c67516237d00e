/* What a symbolizer has learnt so far. Private to this folder. */
#pragma once

#include "analyzer/symbols/source_paths.h"
#include "analyzer/symbols/stack_search.h"

typedef struct {
    Location *locations; /* NULL until described */
    uint32_t count;
    bool is_nameless;
    enum {
        CALLEE_UNREAD,
        CALLEE_IS_WRAPPER,
        CALLEE_IS_OTHER
    } callee;                                                     /* by what its call instruction names */
    enum { SHAPE_UNREAD, SHAPE_OF_HELPER, SHAPE_OF_OTHER } shape; /* of its function */
} ResolvedFrame;

struct Symbolizer {
    const StackTable *stacks;
    SymbolOptions options;
    GArray *frames;  /* ResolvedFrame, by FrameId */
    GArray *modules; /* OpenModule, by ModuleId */
    GStringChunk *strings;
    GHashTable *names; /* the address of a symbol's text to FunctionName */
    AnswerSet *answers;
    GArray *source_frames;
    SourceFiles *sources;
    SourcePaths *paths;
    Problems *problems;
    GHashTable *is_user_code; /* a module's role, build id and path to a boolean */
    StackSearch own_search;
    StackSearch caller_search;
    StackSearch shown_search;
    StackSearch beyond_std_search;
    StackSearch purpose_search;
    StackSearch growth_search;
    IdMap is_hook;          /* by frame: whether it is the profiler's; empty while none is */
    FrameId examined_count; /* the frames that it covers */
    IdMap growth_of_frame;  /* whether what that search finds in a frame is named for growing */
};

/* Each does its work on first use. The result moves when the stack table has grown. */
OpenModule *symbolizer_module(Symbolizer *symbolizer, ModuleId id);
ResolvedFrame *symbolizer_frame(Symbolizer *symbolizer, FrameId frame);
