/*
 * All that is asked of a module's files goes through here. What a log has saved is taken first, and what the
 * files say is kept, so that it can be saved in turn. Strings live as long as the AnswerSet.
 */
#pragma once

#include "analyzer/symbols/answers.h"
#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/machine_code.h"

typedef struct {
    Binary *binary;
    MachineCode *code;
    Answers *answers;
    SourceUnit unit; /* the last that was found */
    bool has_build_id;
} Lookup;

/* Never fails: with neither files nor saved answers, nothing is found. Borrows all but the module. */
Lookup *lookup_open(const Module *module, const SymbolOptions *options, Problems *problems, AnswerSet *set);
void lookup_close(Lookup *lookup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lookup, lookup_close)

/* Whether files or saved answers tell anything of the module. */
static inline bool lookup_is_known(const Lookup *lookup)
{
    return binary_is_found(lookup->binary) || lookup->answers->has_saved;
}

/* Reads the files, and adds words that the list then frees. Returns whether the answer is whole. */
typedef bool (*AnswerFinder)(Lookup *lookup, Question question, GPtrArray *words);

/* NULL if no log has the answer and the files are missing. It lasts until the question is asked again. */
const Answer *lookup_ask(Lookup *lookup, Question question, AnswerFinder find);

void lookup_add_number(GPtrArray *words, uint64_t number);

Language lookup_language(Lookup *lookup);

/* The first is of the file itself, and the second of its debug file too. */
bool lookup_has_dwarf(Lookup *lookup);
bool lookup_has_symbols(Lookup *lookup);

/* As binary_symbol() and binary_source_frames(). The unit lasts until the next call. */
const char *lookup_symbol(Lookup *lookup, uint64_t file_address);
const SourceUnit *lookup_source_frames(Lookup *lookup, uint64_t file_address, GArray *frames);

/* What the call whose last byte is at this address names, in another module or in this one; or NULL. */
const char *lookup_imported_callee(Lookup *lookup, uint64_t file_address);
const char *lookup_direct_callee(Lookup *lookup, uint64_t file_address);

/* Whether the function around the address is as small as an allocation wrapper, and has several callers. */
bool lookup_is_small_helper(Lookup *lookup, uint64_t file_address);

/* As binary_visit_text(). Without the files, there are only the names and paths that a log has saved. */
bool lookup_visit_text(Lookup *lookup, bool with_lines, const TextVisitor *visitor);

/* Asks what is needed to tell the file from a later build, before the answers are saved. */
void lookup_note_identity(Lookup *lookup);
