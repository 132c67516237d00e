/*
 * What has been asked of one build's files and source, with the answers. A log can carry these, so that it
 * outlives the files.
 */
#pragma once

#include "analyzer/log/stack_table.h"

/* Logs hold these numbers; docs/log-format.md gives each one's argument and words. */
typedef enum {
    ASK_CHECKSUM = 1,
    ASK_LANGUAGE,
    ASK_HAS_DWARF,
    ASK_HAS_SYMBOLS,
    ASK_SYMBOL,
    ASK_FRAMES,
    ASK_LINE_PROBLEM,
    ASK_IMPORTED_CALLEE,
    ASK_DIRECT_CALLEE,
    ASK_IS_SMALL_HELPER,
    ASK_VARIABLES,
    ASK_ALLOCATOR,
    ASK_SOURCE_FILE,
    ASK_SOURCE_LINE,
    ASK_SOURCE_TEXT,
} Topic;

typedef struct {
    uint32_t topic;
    uint64_t number;  /* an address or a line; else 0 */
    const char *text; /* a path; else NULL */
} Question;

/* Its strings are interned, may hold any bytes, and live as long as the set. */
typedef struct {
    Question question;
    bool is_whole; /* else other files, such as a debug file, could tell more */
    bool is_from_log;
    uint32_t word_count;
    const char *words[]; /* any may be NULL */
} Answer;

typedef struct {
    char *build;       /* the build id, or else the module's path */
    GHashTable *table; /* a set of Answer */
    GStringChunk *strings;
    char *first_log; /* the first that names the module, or NULL */
    bool has_saved;  /* some came from a log */
} Answers;

/* A build's name to its Answers. */
typedef GHashTable AnswerSet;

AnswerSet *answer_set_new(void);

/* Each adds an empty entry if there is none. */
Answers *answer_set_of_build(AnswerSet *set, const char *build);
Answers *answer_set_of_module(AnswerSet *set, const Module *module);

Answer *answers_find(const Answers *answers, Question question);

/* Copies the words. The answer is whole and not from a log. It replaces any earlier one, which is freed. */
Answer *answers_add(Answers *answers, Question question, const char *const *words, uint32_t word_count);

/* NULL if there is no answer or no such word. */
static inline const char *answer_word(const Answer *answer, uint32_t index)
{
    return answer && index < answer->word_count ? answer->words[index] : NULL;
}

/* 0 if there is no answer or no such word. */
static inline uint64_t answer_number(const Answer *answer, uint32_t index)
{
    return g_ascii_strtoull(answer_word(answer, index) ?: "", NULL, 10);
}
