/* What a symbolizer has learnt so far. Private to this folder. */
#pragma once

#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/call_graph.h"
#include "analyzer/symbols/machine_code.h"
#include "analyzer/symbols/source_files.h"

typedef struct {
    Location *locations; /* NULL until described */
    uint32_t count;
    bool is_nameless;
    bool is_settled; /* a frame's class also depends on its neighbours */
} ResolvedFrame;

typedef struct {
    Binary *binary;    /* NULL for code that has no file */
    MachineCode *code; /* NULL until needed */
    const char *name;
    Origin origin;
    bool is_open;
    bool is_library;
    bool wants_lines;
    bool has_newer_source;
} OpenModule;

struct Symbolizer {
    const StackTable *stacks;
    SymbolOptions options;
    GArray *frames;  /* ResolvedFrame, by FrameId */
    GArray *modules; /* OpenModule, by ModuleId */
    GStringChunk *strings;
    GHashTable *names; /* the address of a symbol's text to FunctionName */
    GHashTable *paths; /* the address of a file's name in debug information to SourcePath */
    GArray *source_frames;
    SourceFiles *sources;
    Problems *problems;
    CallGraph call_graph;
    ModuleId modules_searched; /* for the user's code */
    bool has_user_code;
    bool has_linked_allocator;
};

/* Each does its work on first use. The result moves when the stack table has grown. */
OpenModule *symbolizer_module(Symbolizer *symbolizer, ModuleId id);
ResolvedFrame *symbolizer_frame(Symbolizer *symbolizer, FrameId frame);

/* NULL if the module's file is missing. */
MachineCode *symbolizer_machine_code(Symbolizer *symbolizer, ModuleId id);
