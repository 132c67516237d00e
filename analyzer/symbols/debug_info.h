/* Lines and inline frames from one file's DWARF. A unit is read only when an address falls in it. */
#pragma once

#include "analyzer/symbols/elf_file.h"
#include "analyzer/symbols/symbolizer.h"

/* Strings live as long as the DebugInfo and may hold any bytes. */
typedef struct {
    const char *name; /* mangled if DWARF has that; NULL if unknown */
    const char *file; /* NULL if unknown */
    uint32_t line;
} SourceFrame;

typedef struct {
    const char *directory; /* to which relative files are relative, or NULL */
    Language language;
    const char *missing_dwo; /* if set, the inline frames are unknown */
} SourceUnit;

#define LIBDW_VERSION_WITH_PACKAGES "0.191"

typedef struct DebugInfo DebugInfo;

/* The libdw in use, such as "0.188", and whether it reads .dwp files. */
const char *debug_info_library_version(void);
bool debug_info_reads_packages(void);

/* Borrows the files. `shared` is the file that dwz moved common entries to, or NULL. NULL if unreadable. */
DebugInfo *debug_info_new(const ElfFile *file, const ElfFile *shared);
void debug_info_free(DebugInfo *info);

/* For reading other entries than those of code. */
struct Dwarf *debug_info_dwarf(const DebugInfo *info);

/* Fills `frames` with SourceFrame, innermost first. NULL, and no frames, if no unit has the address. */
const SourceUnit *debug_info_find(DebugInfo *info, uint64_t file_address, GArray *frames);

/*
 * Whether some units are left out because they are split and also keep inline frames of their own, as older
 * rustc and clang write them. libdw takes those for .dwo files, and would give wrong lines.
 */
bool debug_info_has_misread_units(const DebugInfo *info);

/* Each returns true to stop. A name may be mangled, and need not be a function's. */
typedef struct {
    bool (*name)(void *context, const char *name);
    bool (*file)(void *context, const char *directory, const char *file);
    void *context;
} TextVisitor;

/* Visits every string and every source file. Returns whether the visitor stopped it. */
bool debug_info_visit_text(DebugInfo *info, const TextVisitor *visitor);
