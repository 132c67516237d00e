/* A payload is a zstd frame of varints and strings, in which a string is spelled only once. */
#include "analyzer/symbols/answer_chunks.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"
#include "preload/format/varint.h"

#include <string.h>
#include <zstd.h>

enum {
    CHUNK_FILL_BYTES = 2 << 20,
    MAX_UNPACKED_BYTES = 32 << 20,
};

/* How a string starts. A greater number names an earlier string. */
enum { STRING_NULL, STRING_NEW, STRING_FIRST_KNOWN };

typedef struct {
    GByteArray *bytes;
    GHashTable *numbers; /* an interned string to its number */
} Packer;

static void put_string(Packer *packer, const char *text)
{
    guint known = text ? GPOINTER_TO_UINT(g_hash_table_lookup(packer->numbers, text)) : 0;
    varint_append(packer->bytes, known ? known : text ? STRING_NEW : STRING_NULL);
    if (known || !text)
        return;
    g_byte_array_append(packer->bytes, (const uint8_t *)text, (guint)strlen(text) + 1);
    g_hash_table_insert(packer->numbers, (char *)text,
                        GUINT_TO_POINTER(STRING_FIRST_KNOWN + g_hash_table_size(packer->numbers)));
}

static void put_answer(Packer *packer, const Answer *answer)
{
    varint_append(packer->bytes, answer->question.topic);
    varint_append(packer->bytes, answer->question.number);
    put_string(packer, answer->question.text);
    varint_append(packer->bytes, (uint64_t)answer->word_count << 1 | answer->is_whole);
    for (uint32_t i = 0; i < answer->word_count; i++)
        put_string(packer, answer->words[i]);
}

static void flush(Packer *packer, GPtrArray *payloads)
{
    GByteArray *bytes = packer->bytes;
    if (bytes->len && bytes->len <= MAX_UNPACKED_BYTES) {
        size_t room_bytes = MIN(ZSTD_compressBound(bytes->len), LOG_MAX_PAYLOAD_BYTES);
        g_autofree char *packed = g_malloc(room_bytes);
        size_t size_bytes = ZSTD_compress(packed, room_bytes, bytes->data, bytes->len, ZSTD_CLEVEL_DEFAULT);
        if (!ZSTD_isError(size_bytes))
            g_ptr_array_add(payloads, g_bytes_new(packed, size_bytes));
    }
    g_byte_array_set_size(bytes, 0);
    g_hash_table_remove_all(packer->numbers);
}

/* The question is a copy, so that sorting reads no answer. */
typedef struct {
    Question question;
    const Answer *answer;
} Listed;

static int compare_questions(const void *first, const void *second)
{
    const Question *a = first;
    const Question *b = second;
    return COMPARE(a->topic, b->topic) ?: (a->text == b->text ? 0 : g_strcmp0(a->text, b->text)) ?: COMPARE(a->number, b->number);
}

static GArray *list_answers(const Answers *answers)
{
    GArray *list = g_array_sized_new(FALSE, FALSE, sizeof(Listed), g_hash_table_size(answers->table));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, answers->table);
    for (void *answer; g_hash_table_iter_next(&iterator, &answer, NULL);)
        g_array_append_val(list, ((Listed){((const Answer *)answer)->question, answer}));
    g_array_sort(list, compare_questions);
    return list;
}

void answer_chunks_pack(const Answers *answers, bool with_source, GPtrArray *payloads)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    Packer packer = {bytes, numbers};
    g_autoptr(GArray) sorted = list_answers(answers);
    for (guint i = 0; i < sorted->len; i++) {
        const Answer *answer = g_array_index(sorted, Listed, i).answer;
        bool is_source = answer->question.topic == ASK_SOURCE_TEXT;
        if (is_source && !with_source)
            continue;
        /* A huge source file must not take other answers with it. */
        if (bytes->len + (is_source ? strlen(answer_word(answer, 0) ?: "") : 0) > CHUNK_FILL_BYTES)
            flush(&packer, payloads);
        if (!bytes->len)
            put_string(&packer, answers->build);
        put_answer(&packer, answer);
    }
    flush(&packer, payloads);
}

typedef struct {
    const uint8_t *cursor;
    const uint8_t *end;
    GPtrArray *strings;
    uint64_t
        spare_bytes; /* of strings that may yet be named again; it bounds the time that a payload takes */
} Unpacker;

static bool take_number(Unpacker *unpacker, uint64_t *number)
{
    return varint_read(&unpacker->cursor, unpacker->end, number);
}

static bool take_string(Unpacker *unpacker, const char **text)
{
    uint64_t number = 0;
    *text = NULL;
    if (!take_number(unpacker, &number))
        return false;
    if (number == STRING_NEW) {
        const uint8_t *last = memchr(unpacker->cursor, 0, (size_t)(unpacker->end - unpacker->cursor));
        if (!last)
            return false;
        *text = (const char *)unpacker->cursor;
        g_ptr_array_add(unpacker->strings, (char *)*text);
        unpacker->cursor = last + 1;
    } else if (number != STRING_NULL) {
        if (number - STRING_FIRST_KNOWN >= unpacker->strings->len || !unpacker->spare_bytes)
            return false;
        *text = unpacker->strings->pdata[number - STRING_FIRST_KNOWN];
        unpacker->spare_bytes = amount_less(unpacker->spare_bytes, strlen(*text));
    }
    return true;
}

static bool take_answer(Unpacker *unpacker, Answers *answers, GPtrArray *words)
{
    uint64_t topic = 0;
    uint64_t shape = 0;
    Question question = {0};
    if (!take_number(unpacker, &topic) || !take_number(unpacker, &question.number) ||
        !take_string(unpacker, &question.text) || !take_number(unpacker, &shape))
        return false;
    question.topic = (uint32_t)topic;
    g_ptr_array_set_size(words, 0);
    for (const char *word = NULL; words->len < shape >> 1; g_ptr_array_add(words, (char *)word))
        if (!take_string(unpacker, &word))
            return false;
    const Answer *known = answers_find(answers, question);
    if (known && known->is_whole)
        return true;
    Answer *answer = answers_add(answers, question, (const char *const *)words->pdata, words->len);
    answer->is_whole = shape & 1;
    answer->is_from_log = answers->has_saved = true;
    return true;
}

bool answer_chunks_unpack(AnswerSet *set, GBytes *payload)
{
    enum { MAX_REPEATED_BYTES = 1 << 30 };
    size_t packed_bytes = 0;
    const void *packed = g_bytes_get_data(payload, &packed_bytes);
    uint64_t size_bytes = ZSTD_getFrameContentSize(packed, packed_bytes);
    if (!size_bytes || size_bytes > MAX_UNPACKED_BYTES)
        return false;
    g_autofree uint8_t *bytes = g_malloc(size_bytes);
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    Unpacker unpacker = {bytes, bytes + size_bytes, strings, MAX_REPEATED_BYTES};
    const char *build = NULL;
    if (ZSTD_decompress(bytes, size_bytes, packed, packed_bytes) != size_bytes ||
        !take_string(&unpacker, &build) || !build)
        return false;
    Answers *answers = answer_set_of_build(set, build);
    while (unpacker.cursor < unpacker.end)
        if (!take_answer(&unpacker, answers, words))
            return false;
    return true;
}
