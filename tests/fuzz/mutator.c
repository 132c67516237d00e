/* Now and then folds an input instead of changing its bytes, so that the corpus gets checkpoints. */
#include "tests/fuzz/any_log.h"

#include <string.h>

enum { MUTATIONS_PER_FOLD = 16 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size_bytes, size_t most_bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned seed)
{
    g_autoptr(GByteArray) folded =
        seed % MUTATIONS_PER_FOLD
            ? NULL
            : any_log_fold(data, size_bytes, seed / MUTATIONS_PER_FOLD % (size_bytes + 1));
    if (!folded || folded->len > most_bytes)
        return LLVMFuzzerMutate(data, size_bytes, most_bytes);
    memcpy(data, folded->data, folded->len);
    return folded->len;
}
