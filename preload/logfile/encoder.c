/* Gives the packer a compressor that lives in the workspace, and is quick rather than thorough. */
#include "preload/logfile/encoder.h"

#define ZSTD_STATIC_LINKING_ONLY
#include "preload/format/packer.h"

enum { ZSTD_MEMORY_BYTES = 768 << 10 };

typedef struct {
    ZSTD_CCtx *zstd;
    _Alignas(64) char zstd_memory[ZSTD_MEMORY_BYTES];
    Packer packer;
} Encoder;

_Static_assert(sizeof(Encoder) <= ENCODER_MEMORY_BYTES, "the encoder's memory is too small");
_Static_assert((int)PACKER_SCRATCH_BYTES <= ENCODER_SCRATCH_BYTES, "the columns do not fit");

static ZSTD_CCtx *zstd_context(void *context)
{
    Encoder *encoder = context;
    if (encoder->zstd)
        return encoder->zstd;
    encoder->zstd = ZSTD_initStaticCCtx(encoder->zstd_memory, sizeof encoder->zstd_memory);
    if (encoder->zstd) {
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_windowLog, 17);
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_hashLog, 12);
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_minMatch, 7);
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_contentSizeFlag, 0);
    }
    return encoder->zstd;
}

Packed encoder_pack(void *memory, void *scratch, const RawBuffer *buffer)
{
    Encoder *encoder = memory;
    size_t size_bytes = packer_pack(&encoder->packer, scratch, buffer, (Compressor){zstd_context, encoder});
    return (Packed){encoder->packer.output, size_bytes};
}
