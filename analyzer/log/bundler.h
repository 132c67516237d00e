/* Packs chunks into bundles, in the order in which they come. Private to this folder. */
#pragma once

#include "analyzer/log/columns.h"

typedef struct {
    GPtrArray *bundles; /* GBytes: whole chunks */
    GByteArray *waiting;
    uint32_t checkpoint_number;
} Bundler;

Bundler bundler_make(uint64_t checkpoint_number);
void bundler_clear(Bundler *bundler);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bundler, bundler_clear)

/* The header needs only its kind, process, stream, time and size. */
void bundler_add(Bundler *bundler, ChunkHeader header, const void *payload);

/* Each column that has bytes becomes chunks with this header. */
void bundler_add_columns(Bundler *bundler, ChunkHeader header, const Columns *columns);

/* Packs what waits. Returns the size of all bundles so far. */
uint64_t bundler_flush(Bundler *bundler);
