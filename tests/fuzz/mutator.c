/* Now and then folds an input instead of changing its bytes, so that the corpus gets checkpoints. */
#include "tests/fuzz/any_log.h"

#include <string.h>

enum { MUTATIONS_PER_FOLD = 16 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size_bytes, size_t most_bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned seed)
{
    unsigned choice = seed % MUTATIONS_PER_FOLD;
    uint64_t end_offset = seed / MUTATIONS_PER_FOLD % (size_bytes + 1);
    g_autoptr(GByteArray) folded = choice == 0   ? any_log_fold(data, size_bytes, end_offset)
                                   : choice == 1 ? any_log_make_ring(data, size_bytes, end_offset)
                                                 : NULL;
    if (!folded || folded->len > most_bytes)
        return LLVMFuzzerMutate(data, size_bytes, most_bytes);
    memcpy(data, folded->data, folded->len);
    return folded->len;
}
