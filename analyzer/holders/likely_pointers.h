/* The words of a window that may be pointers. Most are not, and a branch for each would often mispredict. */
#pragma once

#include "analyzer/holders/block_index.h"
#include "analyzer/holders/memory_source.h"

enum { POINTER_ADDRESS_BITS = 47 };

typedef struct {
    BlockIndex *index;
    uint64_t least_unknown; /* a plain address from here up is taken even outside the index; 0 for none */
    const uint64_t *words;  /* these two are the window's */
    uint64_t address;
    uint32_t count;
    uint32_t next;
    uint16_t places[(WINDOW_MOST_BYTES + WINDOW_PAGE_BYTES) / sizeof(uint64_t)];
} LikelyPointers;

/* Starts on the whole words from `start` to `end`. */
static inline void likely_pointers_gather(LikelyPointers *likely, const MemoryWindow *window, uint64_t start,
                                          uint64_t end)
{
    const BlockIndex *index = likely->index;
    const uint64_t *words = window->words;
    uint64_t least = likely->least_unknown;
    uint64_t unknown_count = least ? ((uint64_t)1 << POINTER_ADDRESS_BITS) - least : 0;
    size_t last = (end - window->address) / sizeof *words;
    size_t count = 0;
    for (size_t place = (start - window->address + sizeof *words - 1) / sizeof *words; place < last;
         place++) {
        uint64_t word = words[place];
        likely->places[count] = (uint16_t)place;
        count += (block_index_may_hold(index, word) & (word != 0)) | (word - least < unknown_count);
    }
    likely->words = words;
    likely->address = window->address;
    likely->count = (uint32_t)count;
    likely->next = 0;
}

static inline uint64_t likely_pointers_address(const LikelyPointers *likely, const uint64_t *pointer)
{
    return likely->address + (uint64_t)(pointer - likely->words) * sizeof *pointer;
}

/* The next that lies from `start` to `end`, or NULL. Ranges must be asked for in order. */
static inline const uint64_t *likely_pointers_next(LikelyPointers *likely, uint64_t start, uint64_t end)
{
    enum { CACHED_BLOCKS = 1 << 17, FETCH_DISTANCE = 8 };
    for (; likely->next < likely->count; likely->next++) {
        const uint16_t *place = &likely->places[likely->next];
        uint64_t address = likely->address + *place * sizeof(uint64_t);
        if (address + sizeof(uint64_t) > end)
            return NULL;
        if (address < start)
            continue;
        if (likely->index->count > CACHED_BLOCKS && likely->next + 2 * FETCH_DISTANCE < likely->count)
            block_index_prefetch(likely->index, likely->words[place[(size_t)2 * FETCH_DISTANCE]],
                                 likely->words[place[FETCH_DISTANCE]]);
        likely->next++;
        return &likely->words[*place];
    }
    return NULL;
}
