/* Sorts a process's address space by what it can be a root of. Code and our own memory are left out. */
#pragma once

#include "analyzer/symbols/module_image.h"
#include "companion/scan/process_pages.h"

typedef enum {
    AREA_STATIC,
    AREA_MAPPING, /* that the program made */
    AREA_STACK,   /* the main one, or one that pthread_create gave */
    AREA_HEAP,    /* the allocator's: outside the blocks that we know, it is free or older than the log */
    AREA_UNKNOWN,
} AreaKind;

typedef struct {
    uint64_t start;
    uint64_t end;
    AreaKind kind;
    uint32_t source; /* of static data, the index of its module; of a mapping, the stack that made it */
    bool is_shared;
} RootArea;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    ModuleId id;
    ModuleImage image;
    bool is_profilers;
} LoadedModule;

typedef struct {
    GArray *areas;   /* RootArea, rising */
    GArray *modules; /* LoadedModule, rising */
} RootAreas;

/* Returns false if the mappings cannot be read, or are not those of the follower's process. */
bool root_areas_read(RootAreas *areas, const Follower *follower, pid_t tid, ProcessPages *pages);
void root_areas_clear(RootAreas *areas);

/* NULL if the address lies in none. */
const RootArea *root_areas_find(const RootAreas *areas, uint64_t address);
const LoadedModule *root_areas_find_module(const RootAreas *areas, uint64_t address);
