/* Appends cells to a history, so that no two have the same track and buckets. Private to this folder. */
#pragma once

#include "analyzer/base/hash.h"
#include "analyzer/base/id_map.h"
#include "analyzer/history/history.h"

/* Set the cells, and leave the rest zero. */
typedef struct {
    GArray *cells;
    uint16_t bucket;
    guint bucket_start;    /* the index of the bucket's first cell */
    IdMap cell_of_track;   /* its latest that was born in its bucket, plus one */
    GHashTable *crossings; /* a track and an earlier bucket to their cell in this one, plus one */
} CellWriter;

/* The cell, added if need be. `bucket` never falls. The pointer lasts until the next call. */
static inline Cell *cell_writer_find(CellWriter *writer, uint32_t track, uint16_t bucket, uint16_t born)
{
    if (bucket != writer->bucket) {
        writer->bucket = bucket;
        writer->bucket_start = writer->cells->len;
        g_clear_pointer(&writer->crossings, g_hash_table_unref);
    }
    if (born != bucket && !writer->crossings)
        writer->crossings = g_hash_table_new(hash_packed_key, NULL);
    uint64_t key = (uint64_t)track << 16 | born;
    guint number =
        born == bucket ? id_map_get(&writer->cell_of_track, track) : number_table_get(writer->crossings, key);
    if (number <= writer->bucket_start) {
        number = g_array_append_val(writer->cells, ((Cell){track, bucket, .born = born}))->len;
        if (born == bucket)
            id_map_set(&writer->cell_of_track, track, number);
        else
            number_table_set(writer->crossings, key, number);
    }
    return &g_array_index(writer->cells, Cell, number - 1);
}

static inline void cell_writer_add(CellWriter *writer, const Cell *cell)
{
    cell_add(cell_writer_find(writer, cell->track, cell->bucket, cell->born), cell);
}

static inline void cell_writer_clear(CellWriter *writer)
{
    id_map_clear(&writer->cell_of_track);
    g_clear_pointer(&writer->crossings, g_hash_table_unref);
}
