/* What a portable copy keeps, and how its symbols are packed. */
#include "analyzer/log/portable.h"
#include "analyzer/symbols/answer_chunks.h"
#include "tests/unit/log/log_builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <cmocka.h>

static GPtrArray *payloads_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

static void a_chunk_of_an_unknown_kind_is_copied_whole(void **state G_GNUC_UNUSED)
{
    static const char news[] = "from a later release";
    LogBuilder builder = log_builder_start();
    g_autoptr(GByteArray) bytes = builder.bytes;
    uint64_t offset = log_builder_add(
        &builder, (ChunkHeader){.kind = 999, .payload_bytes = sizeof news, .stream = 7}, news);
    int fd = memfd_create("log", 0);
    assert_int_equal(write(fd, bytes->data, bytes->len), bytes->len);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(LogSet) logs = log_set_choose((const char *[]){path, NULL}, false, NULL);
    g_autoptr(Portable) portable = portable_new(logs);
    g_autoptr(GPtrArray) symbols = payloads_new();

    char *copy = NULL;
    size_t size_bytes = 0;
    FILE *stream = open_memstream(&copy, &size_bytes);
    assert_true(portable_write(portable, symbols, stream, NULL));
    fclose(stream);
    assert_non_null(memmem(copy, size_bytes, bytes->data + offset, sizeof(ChunkHeader) + sizeof news));
    g_autoptr(LogFile) file = log_builder_open((uint8_t *)copy, size_bytes, NULL);
    assert_int_equal(log_file_info(file)->losses->len, 0);
    free(copy);
    close(fd);
}

static GPtrArray *pack_frames(AnswerSet *set, uint64_t count)
{
    Answers *answers = answer_set_of_build(set, "abcd");
    for (uint64_t address = 0; address < count; address++) {
        g_autofree char *name = g_strdup_printf("%0100ju", (uintmax_t)address);
        answers_add(answers, (Question){ASK_FRAMES, address, NULL},
                    (const char *[]){name, NULL, "", "\xff.c"}, 4)
            ->is_whole = address % 2;
    }
    GPtrArray *payloads = payloads_new();
    answer_chunks_pack(answers, false, payloads);
    return payloads;
}

static void answers_that_fill_several_chunks_come_back_the_same(void **state G_GNUC_UNUSED)
{
    enum { COUNT = 30000 };
    g_autoptr(GHashTable) first = answer_set_new();
    g_autoptr(GHashTable) second = answer_set_new();
    g_autoptr(GPtrArray) payloads = pack_frames(first, COUNT);
    assert_true(payloads->len > 1);
    for (guint i = 0; i < payloads->len; i++)
        assert_true(answer_chunks_unpack(second, payloads->pdata[i]));
    for (uint64_t address = 0; address < COUNT; address++) {
        const Answer *answer =
            answers_find(answer_set_of_build(second, "abcd"), (Question){ASK_FRAMES, address, NULL});
        assert_int_equal(answer_number(answer, 0), address);
        assert_null(answer_word(answer, 1));
        assert_string_equal(answer_word(answer, 2), "");
        assert_string_equal(answer_word(answer, 3), "\xff.c");
        assert_int_equal(answer->is_whole, address % 2);
    }
}

static void damaged_answers_are_refused_without_harm(void **state G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) set = answer_set_new();
    g_autoptr(GPtrArray) payloads = pack_frames(set, 3);
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    int refused_count = 0;
    for (int round = 0; round < 2000; round++) {
        char plain[1024], packed[1024];
        GBytes *sound = payloads->pdata[0];
        size_t size_bytes =
            ZSTD_decompress(plain, sizeof plain, g_bytes_get_data(sound, NULL), g_bytes_get_size(sound));
        for (int i = 0; i < 8; i++)
            plain[g_rand_int(random) % size_bytes] = (char)g_rand_int(random);
        g_autoptr(GBytes) payload =
            g_bytes_new(packed, ZSTD_compress(packed, sizeof packed, plain, size_bytes, 1));
        refused_count += !answer_chunks_unpack(set, payload);
    }
    assert_in_range(refused_count, 200, 1800);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_of_an_unknown_kind_is_copied_whole),
        cmocka_unit_test(answers_that_fill_several_chunks_come_back_the_same),
        cmocka_unit_test(damaged_answers_are_refused_without_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
