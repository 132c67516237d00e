/* Puts each question to the saved answers, and then to the files. */
#include "analyzer/symbols/lookup.h"

#include <inttypes.h>

enum {
    MAX_HELPER_BYTES = 256, /* of machine code: room for a call, a retry and some accounting */
    LEAST_HELPER_CALLERS = 3,
};

/* The words of ASK_FRAMES: those of the unit, and then those of each frame. */
enum { UNIT_DIRECTORY, UNIT_LANGUAGE, UNIT_MISSING_DWO, UNIT_WORDS };
enum { FRAME_NAME, FRAME_FILE, FRAME_LINE, FRAME_WORDS };

void lookup_add_number(GPtrArray *words, uint64_t number)
{
    g_ptr_array_add(words, g_strdup_printf("%" PRIu64, number));
}

const Answer *lookup_ask(Lookup *lookup, Question question, AnswerFinder find)
{
    const Answer *known = answers_find(lookup->answers, question);
    if (!binary_is_found(lookup->binary) || (known && (known->is_whole || !known->is_from_log)))
        return known;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    bool is_whole = find(lookup, question, words);
    if (known && !is_whole && words->len < known->word_count)
        return known;
    Answer *answer = answers_add(lookup->answers, question, (const char *const *)words->pdata, words->len);
    answer->is_whole = is_whole;
    return answer;
}

static bool find_checksum(Lookup *lookup, Question question G_GNUC_UNUSED, GPtrArray *words)
{
    const ElfFile *file = binary_file(lookup->binary);
    lookup_add_number(words, file ? elf_file_checksum(file) : 0);
    return true;
}

void lookup_note_identity(Lookup *lookup)
{
    if (!lookup->has_build_id)
        lookup_ask(lookup, (Question){.topic = ASK_CHECKSUM}, find_checksum);
}

Lookup *lookup_open(const Module *module, const SymbolOptions *options, Problems *problems, AnswerSet *set)
{
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){binary_open(module, options, problems), .answers = answer_set_of_module(set, module),
                       .has_build_id = module->build_id};
    const Answer *checksum = answers_find(lookup->answers, (Question){.topic = ASK_CHECKSUM});
    const ElfFile *file = binary_file(lookup->binary);
    if (checksum && file && answer_number(checksum, 0) != elf_file_checksum(file))
        binary_reject_file(lookup->binary);
    lookup->code = machine_code_new(binary_file(lookup->binary));
    if (!lookup->answers->has_saved)
        binary_report_if_missing(lookup->binary);
    return lookup;
}

void lookup_close(Lookup *lookup)
{
    if (!lookup)
        return;
    machine_code_free(lookup->code);
    binary_close(lookup->binary);
    g_free(lookup);
}

static Language language_of(uint64_t number)
{
    return number <= LANGUAGE_RUST ? (Language)number : LANGUAGE_UNKNOWN;
}

static bool find_language(Lookup *lookup, Question question G_GNUC_UNUSED, GPtrArray *words)
{
    lookup_add_number(words, binary_language(lookup->binary));
    return true;
}

Language lookup_language(Lookup *lookup)
{
    return language_of(
        answer_number(lookup_ask(lookup, (Question){.topic = ASK_LANGUAGE}, find_language), 0));
}

static bool find_contents(Lookup *lookup, Question question, GPtrArray *words)
{
    const ElfFile *file = binary_file(lookup->binary);
    bool has_them = file && (question.topic == ASK_HAS_DWARF ? elf_file_has_dwarf(file)
                                                             : elf_file_section(file, ".symtab", NULL) ||
                                                                   binary_has_debug_file(lookup->binary));
    lookup_add_number(words, has_them);
    return has_them;
}

bool lookup_has_dwarf(Lookup *lookup)
{
    return answer_number(lookup_ask(lookup, (Question){.topic = ASK_HAS_DWARF}, find_contents), 0);
}

bool lookup_has_symbols(Lookup *lookup)
{
    return answer_number(lookup_ask(lookup, (Question){.topic = ASK_HAS_SYMBOLS}, find_contents), 0);
}

static bool add_name(GPtrArray *words, const char *name)
{
    if (name)
        g_ptr_array_add(words, g_strdup(name));
    return name;
}

static bool find_symbol(Lookup *lookup, Question question, GPtrArray *words)
{
    return add_name(words, binary_symbol(lookup->binary, question.number));
}

const char *lookup_symbol(Lookup *lookup, uint64_t file_address)
{
    const Answer *answer = lookup_ask(lookup, (Question){ASK_SYMBOL, file_address, NULL}, find_symbol);
    if (!answer)
        binary_report_if_missing(lookup->binary);
    return answer_word(answer, 0);
}

static bool find_frames(Lookup *lookup, Question question, GPtrArray *words)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
    const SourceUnit *unit = binary_source_frames(lookup->binary, question.number, frames);
    bool is_whole = unit ? !unit->missing_dwo : binary_debug_info(lookup->binary) != NULL;
    const char *problem = binary_line_problem(lookup->binary);
    if (!is_whole && problem)
        answers_add(lookup->answers, (Question){.topic = ASK_LINE_PROBLEM}, &problem, 1);
    if (!unit)
        return is_whole;
    g_ptr_array_add(words, g_strdup(unit->directory));
    lookup_add_number(words, unit->language);
    g_ptr_array_add(words, g_strdup(unit->missing_dwo));
    for (guint i = 0; i < frames->len; i++) {
        const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        g_ptr_array_add(words, g_strdup(frame->name));
        g_ptr_array_add(words, g_strdup(frame->file));
        lookup_add_number(words, frame->line);
    }
    return is_whole;
}

const SourceUnit *lookup_source_frames(Lookup *lookup, uint64_t file_address, GArray *frames)
{
    const Answer *answer = lookup_ask(lookup, (Question){ASK_FRAMES, file_address, NULL}, find_frames);
    const char *problem =
        answer && answer->is_from_log && !answer->is_whole
            ? answer_word(answers_find(lookup->answers, (Question){.topic = ASK_LINE_PROBLEM}), 0)
            : NULL;
    if (!answer)
        binary_report_if_missing(lookup->binary);
    else if (problem)
        binary_add_line_problem(lookup->binary, answer->word_count ? PROBLEM_PARTIAL_LINES : PROBLEM_NO_LINES,
                                "%s", problem);
    g_array_set_size(frames, 0);
    for (uint32_t at = UNIT_WORDS; answer && at + FRAME_WORDS <= answer->word_count; at += FRAME_WORDS) {
        SourceFrame frame = {answer->words[at + FRAME_NAME], answer->words[at + FRAME_FILE],
                             (uint32_t)answer_number(answer, at + FRAME_LINE)};
        g_array_append_val(frames, frame);
    }
    lookup->unit =
        (SourceUnit){answer_word(answer, UNIT_DIRECTORY), language_of(answer_number(answer, UNIT_LANGUAGE)),
                     answer_word(answer, UNIT_MISSING_DWO)};
    return frames->len ? &lookup->unit : NULL;
}

static bool find_imported_callee(Lookup *lookup, Question question, GPtrArray *words)
{
    add_name(words, machine_code_imported_callee(lookup->code, question.number));
    return binary_file(lookup->binary);
}

const char *lookup_imported_callee(Lookup *lookup, uint64_t file_address)
{
    return answer_word(
        lookup_ask(lookup, (Question){ASK_IMPORTED_CALLEE, file_address, NULL}, find_imported_callee), 0);
}

static bool find_direct_callee(Lookup *lookup, Question question, GPtrArray *words)
{
    uint64_t target = machine_code_direct_callee(lookup->code, question.number);
    return add_name(words, target ? binary_symbol(lookup->binary, target) : NULL);
}

const char *lookup_direct_callee(Lookup *lookup, uint64_t file_address)
{
    return answer_word(
        lookup_ask(lookup, (Question){ASK_DIRECT_CALLEE, file_address, NULL}, find_direct_callee), 0);
}

static bool find_small_helper(Lookup *lookup, Question question, GPtrArray *words)
{
    const ElfFile *file = binary_file(lookup->binary);
    Extent function = file ? elf_file_function(file, question.number) : (Extent){0};
    lookup_add_number(words,
                      function.size_bytes && function.size_bytes <= MAX_HELPER_BYTES &&
                          machine_code_caller_count(lookup->code, function.start) >= LEAST_HELPER_CALLERS);
    return file;
}

bool lookup_is_small_helper(Lookup *lookup, uint64_t file_address)
{
    return answer_number(
        lookup_ask(lookup, (Question){ASK_IS_SMALL_HELPER, file_address, NULL}, find_small_helper), 0);
}

bool lookup_visit_text(Lookup *lookup, bool with_lines, const TextVisitor *visitor)
{
    if (binary_is_found(lookup->binary))
        return binary_visit_text(lookup->binary, with_lines, visitor);
    g_autoptr(GList) answers = g_hash_table_get_keys(lookup->answers->table);
    for (const GList *link = answers; link; link = link->next) {
        const Answer *answer = link->data;
        Question question = answer->question;
        if (question.topic == ASK_SOURCE_FILE && question.text &&
            visitor->file(visitor->context, NULL, question.text))
            return true;
        bool has_names = question.topic == ASK_SYMBOL || question.topic == ASK_FRAMES;
        for (uint32_t at = question.topic == ASK_FRAMES ? UNIT_WORDS : 0;
             has_names && at < answer->word_count; at += FRAME_WORDS)
            if (answer->words[at] && visitor->name(visitor->context, answer->words[at]))
                return true;
    }
    return false;
}
