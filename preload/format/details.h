/*
 * The details of a reading: what it tells beyond ReadingPayload. They are a list, which DETAIL_END or the
 * payload's end closes. All is in varints, and a reader skips the kinds and the numbers that it does not
 * know.
 *
 *   | kind | count of numbers | numbers ... | bytes of text | text |
 */
#pragma once

#include "preload/format/varint.h"

#include <stddef.h>
#include <string.h>

/*
 * Each comment lists the numbers. Amounts are in bytes. Only those of the status file have the profiler's
 * share.
 */
typedef enum {
    DETAIL_END,           /* only the kind is written */
    DETAIL_CPU,           /* the process's CPU time so far, in ns */
    DETAIL_SHARED,        /* RssShmem of the status file */
    DETAIL_COUNTERS,      /* VmLck and VmSwap of the status file */
    DETAIL_PROFILER,      /* the parts of the profiler's share that are in RssAnon and in RssShmem */
    DETAIL_STATES,        /* huge, lazily freed, locked and swapped pages, by smaps */
    DETAIL_MAPPING_STATE, /* start, size, and the resident, lazily freed and locked pages of one mapping */
    DETAIL_SHARED_RANGE,  /* start, size: the REGION_FILE pages here are shared memory. They rise */
    DETAIL_MODULE,        /* start and size of a module with much static data; the text is its path */
    DETAIL_MEMORY_FILES,  /* all that they hold outside RSS, and the largest's part; the text is its name */
    DETAIL_DURATION,      /* how long a reading from outside took, in ns */
    DETAIL_FORKS,         /* how many forked children live, and how many of them were compared */
    DETAIL_COPIES,        /* pages since the last such run, its pages, copies of each, ms since the fork */
    DETAIL_HEAP_SPACE,    /* a HeapSpace, as heap_space.h has it; the text is the allocator's name */
    DETAIL_WAITS = 32,    /* how often the process's threads have blocked so far */
    DETAIL_SIZE_CLASS,    /* one of the pinners of the HeapSpace before it */
} DetailKind;

enum { DETAIL_MAX_NUMBERS = 7, DETAIL_MOST_FIXED_BYTES = (DETAIL_MAX_NUMBERS + 3) * VARINT_MAX_BYTES };

/* A module gets a DETAIL_MODULE if one of its mappings of static data is this large. */
enum { DETAIL_LEAST_STATIC_BYTES = 1 << 20 };

typedef struct {
    uint64_t kind;
    uint64_t numbers[DETAIL_MAX_NUMBERS]; /* zeroes at the end are not written */
    const char *text;                     /* with no NUL */
    size_t text_bytes;
} Detail;

/* Needs room for DETAIL_MOST_FIXED_BYTES and the text. Returns the byte after the last one written. */
static inline uint8_t *detail_write(uint8_t *cursor, const Detail *detail)
{
    size_t count = DETAIL_MAX_NUMBERS;
    while (count && !detail->numbers[count - 1])
        count--;
    cursor = varint_write(varint_write(cursor, detail->kind), count);
    for (size_t i = 0; i < count; i++)
        cursor = varint_write(cursor, detail->numbers[i]);
    cursor = varint_write(cursor, detail->text_bytes);
    if (detail->text_bytes)
        memcpy(cursor, detail->text, detail->text_bytes);
    return cursor + detail->text_bytes;
}

/* Reads one detail from [*cursor, end) and moves *cursor past it. Returns false if it is cut short. */
static inline bool detail_read(const uint8_t **cursor, const uint8_t *end, Detail *detail)
{
    *detail = (Detail){.kind = DETAIL_END};
    if (*cursor < end && !varint_read(cursor, end, &detail->kind))
        return false;
    if (detail->kind == DETAIL_END)
        return true;
    uint64_t count = 0;
    if (!varint_read(cursor, end, &count))
        return false;
    for (uint64_t i = 0, unknown = 0; i < count; i++)
        if (!varint_read(cursor, end, i < DETAIL_MAX_NUMBERS ? &detail->numbers[i] : &unknown))
            return false;
    if (!varint_read(cursor, end, &count) || count > (uint64_t)(end - *cursor))
        return false;
    detail->text = (const char *)*cursor;
    detail->text_bytes = count;
    *cursor += count;
    return true;
}
