/* A recorded module together with the files on this machine that describe it. */
#pragma once

#include "analyzer/symbols/debug_info.h"
#include "analyzer/symbols/problems.h"

typedef enum {
    ORIGIN_USER,
    ORIGIN_INSTALLED, /* lies where packages are installed */
    ORIGIN_RUNTIME,   /* libc, the loader, the C++ and Rust libraries, an allocator */
} Origin;

/* Where a module comes from, judged by its path and role alone. */
Origin module_origin(const Module *module);

typedef struct Binary Binary;

/* Never fails: without the right file, look-ups find nothing. Borrows `options` and `problems`. */
Binary *binary_open(const Module *module, const SymbolOptions *options, Problems *problems);
void binary_close(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_close)

/* Whether the file or its debug file is at hand. The second adds a problem if neither is. */
bool binary_is_found(const Binary *binary);
void binary_report_if_missing(Binary *binary);

/* For a file that has turned out to be of another build. Call it before any look-up. */
void binary_reject_file(Binary *binary);

/* The file itself, or NULL. */
const ElfFile *binary_file(const Binary *binary);

Language binary_language(const Binary *binary);
bool binary_has_debug_file(Binary *binary);

/* The file itself or, if that is stripped, its debug file; or NULL. */
const ElfFile *binary_fullest_symbols(Binary *binary);

/* The symbol that contains the address, or NULL. */
const char *binary_symbol(Binary *binary, uint64_t file_address);

/* NULL if there is none. The first call loads it, or adds a problem. */
DebugInfo *binary_debug_info(Binary *binary);

/* As debug_info_find. */
const SourceUnit *binary_source_frames(Binary *binary, uint64_t file_address, GArray *frames);

/* Says why lines are missing, unless that has been said. The second gives the sentence, or NULL. */
void binary_add_line_problem(Binary *binary, ProblemKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
const char *binary_line_problem(const Binary *binary);

/* Adds a problem for a function of the user's that has no line, unless one already explains it. */
void binary_note_missing_line(Binary *binary, const char *function, Language language);

/* Visits its functions' names and, `with_lines`, its debug information. True if the visitor stopped it. */
bool binary_visit_text(Binary *binary, bool with_lines, const TextVisitor *visitor);

/* If the debug information is loaded, reads the unit of an address, and notes no problem. */
void binary_prepare_lines(Binary *binary, uint64_t file_address, GArray *scratch);

/* Unlike binary_debug_info(), it loads nothing. */
bool binary_is_known_to_lack_lines(const Binary *binary);
