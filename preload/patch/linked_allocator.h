/* Finds the allocators that are linked into a module, and their entry points, by the module's symbols. */
#pragma once

#include "preload/patch/detour.h"
#include "preload/patch/symbol_file.h"

enum { LINKED_MAX_PER_MODULE = 4, LINKED_MAX_DETOURS = ATTACH_MAX_PATCHES, LINKED_MAX_MAPPERS = 128 };

/* Whether a module is worth opening. It reads only what is loaded, and is false of nearly all. */
bool linked_allocator_is_possible(const struct link_map *module);

typedef struct {
    const Allocator *allocator;
    char prefix[32]; /* that it was built with, which its variable of the environment has too */
} LinkedAllocator;

/* Returns how many it wrote. */
size_t linked_allocator_find(const SymbolFile *file, const struct link_map *module,
                             LinkedAllocator found[LINKED_MAX_PER_MODULE]);

typedef struct {
    const char *name;
    void *hook;
    EntryGroup group;
    Bypass bypass;
} EntryPoint;

typedef struct {
    Detour detours[LINKED_MAX_DETOURS];
    size_t detour_count;
    AddressRange mappers[LINKED_MAX_MAPPERS]; /* the functions through which it asks the kernel for pages */
    size_t mapper_count;                      /* 0 if it is no allocator after all */
    AddressRange text;                        /* the segment with its entry points */
    void *version_function;                   /* or NULL */
    void *statistics[STATISTICS_MAX_SYMBOLS]; /* as its Allocator lists them; NULL where it lacks one */
    LinkedState state;                        /* LINKED_RECORDED if nothing stands in the way so far */
    const char *culprit;                      /* else the function that does */
} LinkedCode;

/* Lists which of the entry points it has. The names last until the file is closed. */
void linked_allocator_survey(const SymbolFile *file, const struct link_map *module,
                             const LinkedAllocator *linked, const EntryPoint *entries, size_t entry_count,
                             LinkedCode *code);
