/* Keeps answers by build and by question. */
#include "analyzer/symbols/answers.h"

static guint question_hash(const void *data)
{
    const Question *question = data;
    return g_int64_hash(&question->number) * 31 + question->topic + g_str_hash(question->text ?: "");
}

static gboolean questions_are_equal(const void *first, const void *second)
{
    const Question *a = first;
    const Question *b = second;
    return a->topic == b->topic && a->number == b->number && g_strcmp0(a->text, b->text) == 0;
}

static void answers_free(void *data)
{
    Answers *answers = data;
    g_hash_table_unref(answers->table);
    g_string_chunk_free(answers->strings);
    g_free(answers->first_log);
    g_free(answers->build);
    g_free(answers);
}

AnswerSet *answer_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, answers_free);
}

Answers *answer_set_of_build(AnswerSet *set, const char *build)
{
    Answers *answers = g_hash_table_lookup(set, build);
    if (answers)
        return answers;
    answers = g_new(Answers, 1);
    *answers =
        (Answers){g_strdup(build), g_hash_table_new_full(question_hash, questions_are_equal, g_free, NULL),
                  .strings = g_string_chunk_new(1024)};
    g_hash_table_insert(set, answers->build, answers);
    return answers;
}

Answers *answer_set_of_module(AnswerSet *set, const Module *module)
{
    return answer_set_of_build(set, module->build_id ?: module->path);
}

Answer *answers_find(const Answers *answers, Question question)
{
    return g_hash_table_lookup(answers->table, &question);
}

static const char *intern(const Answers *answers, const char *text)
{
    return text ? g_string_chunk_insert_const(answers->strings, text) : NULL;
}

Answer *answers_add(Answers *answers, Question question, const char *const *words, uint32_t word_count)
{
    Answer *answer = g_malloc(sizeof *answer + word_count * sizeof *words);
    question.text = intern(answers, question.text);
    *answer = (Answer){question, .is_whole = true, .word_count = word_count};
    for (uint32_t i = 0; i < word_count; i++)
        answer->words[i] = intern(answers, words[i]);
    g_hash_table_add(answers->table, answer);
    return answer;
}
