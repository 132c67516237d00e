// Calls tcmalloc's own entry points, and lets one of them run the new-handler and throw.
// BUILD: -std=c++17 -ltcmalloc_minimal
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <gperftools/tcmalloc.h>
#include <new>

static void *volatile sink;
static volatile size_t too_much = SIZE_MAX - 4096;

static void give_up()
{
    std::free(sink = std::malloc(7)); /* EXPECT calls=1 bytes=7 */
    std::set_new_handler(nullptr);
}

int main()
{
    std::set_new_handler(give_up);
    try {
        sink = tc_new(too_much);
    } catch (const std::bad_alloc &) {
        std::puts("it throws");
    }
    const std::align_val_t wide{64};
    for (int i = 0; i < 100; i++) {
        sink = tc_new(64); /* EXPECT calls=100 bytes=6400 */
        tc_delete(sink);
        sink = tc_new(64); /* EXPECT calls=100 bytes=6400 */
        tc_delete_sized(sink, 64);
        sink = tc_new_nothrow(64, std::nothrow); /* EXPECT calls=100 bytes=6400 */
        tc_delete_nothrow(sink, std::nothrow);
        sink = tc_new_aligned(64, wide); /* EXPECT calls=100 bytes=6400 */
        tc_delete_aligned(sink, wide);
        sink = tc_new_aligned(64, wide); /* EXPECT calls=100 bytes=6400 */
        tc_delete_sized_aligned(sink, 64, wide);
        sink = tc_new_aligned_nothrow(64, wide, std::nothrow); /* EXPECT calls=100 bytes=6400 */
        tc_delete_aligned_nothrow(sink, wide, std::nothrow);
        sink = tc_newarray(64); /* EXPECT calls=100 bytes=6400 */
        tc_deletearray(sink);
        sink = tc_newarray(64); /* EXPECT calls=100 bytes=6400 */
        tc_deletearray_sized(sink, 64);
        sink = tc_newarray_nothrow(64, std::nothrow); /* EXPECT calls=100 bytes=6400 */
        tc_deletearray_nothrow(sink, std::nothrow);
        sink = tc_newarray_aligned(64, wide); /* EXPECT calls=100 bytes=6400 */
        tc_deletearray_aligned(sink, wide);
        sink = tc_newarray_aligned(64, wide); /* EXPECT calls=100 bytes=6400 */
        tc_deletearray_sized_aligned(sink, 64, wide);
        sink = tc_newarray_aligned_nothrow(64, wide, std::nothrow); /* EXPECT calls=100 bytes=6400 */
        tc_deletearray_aligned_nothrow(sink, wide, std::nothrow);
        void *block = nullptr;
        if (tc_posix_memalign(&block, 64, 64) != 0) /* EXPECT calls=100 bytes=6400 */
            return 1;
        tc_free(tc_realloc(block, 128)); /* EXPECT calls=100 bytes=12800 */
    }
    return 0;
}
