/* Turns the areas of the address space into runs of resident pages. */
#include "preload/record/residency.h"

#include "preload/format/varint.h"

#include <string.h>

/* Writing a longer list to the log would itself be a long pause. */
enum { MAX_PAYLOAD_BYTES = 1 << 20 };

/* A skip covers this much at most, as the page tables of a range that was once used are slow to walk. */
enum { SKIP_BYTES = 1 << 30 };

/* Where gaps cannot be skipped, larger areas are left out. They are reservations or databases. */
#define MAX_ANONYMOUS_BYTES ((uint64_t)256 << 30)
#define MAX_FILE_BYTES ((uint64_t)8 << 30)

static void write_run(Residency *residency, RegionKind region)
{
    uintptr_t start = residency->run_start;
    uintptr_t end = residency->run_end;
    residency->run_start = residency->run_end = 0;
    if (start == end || !residency->has_runs)
        return;
    PageArray *payload = &residency->payload;
    uint8_t *place = page_array_reserve(payload, (size_t)2 * VARINT_MAX_BYTES);
    residency->has_runs = place && payload->used_bytes < MAX_PAYLOAD_BYTES;
    if (!residency->has_runs)
        return;
    uint8_t *cursor = varint_write(place, (start - residency->written_end) / page_bytes);
    cursor = varint_write(cursor, (end - start) / page_bytes << LOG_REGION_BITS | region);
    payload->used_bytes += (size_t)(cursor - place);
    residency->written_end = end;
}

static void add_pages(Residency *residency, const Area *area, uintptr_t start, uintptr_t end)
{
    if (area->is_ours) {
        residency->own_bytes += end - start;
        return;
    }
    if (start != residency->run_end) {
        write_run(residency, area->region);
        residency->run_start = start;
    }
    residency->run_end = end;
}

/* The first page from `at` on whose residence differs from `state`, or `count`. */
static size_t skip_pages(const uint8_t *states, size_t at, size_t count, uint8_t state)
{
    const uint64_t each_byte = 0x0101010101010101U;
    for (uint64_t word = 0; at + 8 <= count; at += 8) {
        memcpy(&word, states + at, sizeof word);
        if ((word & PAGE_RESIDENT * each_byte) != state * each_byte)
            break;
    }
    while (at < count && (states[at] & PAGE_RESIDENT) == state)
        at++;
    return at;
}

static void query_pages(Residency *residency, PageQuery *query, const Area *area)
{
    uint8_t states[PAGE_QUERY_MAX_PAGES];
    uintptr_t base = residency->next_address;
    size_t count = (area->end - base) / page_bytes;
    count = count < PAGE_QUERY_MAX_PAGES ? count : PAGE_QUERY_MAX_PAGES;
    residency->next_address += count * page_bytes;
    if (!page_query_resident(query, base, count, area->region == REGION_FILE || area->region == REGION_STATIC,
                             states)) {
        *(area->is_ours ? &residency->has_own_bytes : &residency->has_runs) = false;
        return;
    }
    size_t first = skip_pages(states, 0, count, 0);
    residency->is_in_gap = first == count;
    while (first < count) {
        size_t end = skip_pages(states, first, count, PAGE_RESIDENT);
        add_pages(residency, area, base + first * page_bytes, base + end * page_bytes);
        first = skip_pages(states, end, count, 0);
    }
}

/* Returns false if the pages have to be asked about one by one. */
static bool skip_gap(Residency *residency, PageQuery *query, const Area *area)
{
    uintptr_t end = residency->next_address + SKIP_BYTES;
    if (!residency->is_in_gap || end > area->end ||
        !page_query_skip_absent(query, &residency->next_address, end))
        return false;
    residency->is_in_gap = residency->next_address == end;
    return true;
}

static bool is_too_large(PageQuery *query, const Area *area)
{
    uintptr_t start = area->start;
    return area->end - start > (area->region == REGION_FILE ? MAX_FILE_BYTES : MAX_ANONYMOUS_BYTES) &&
           !page_query_skip_absent(query, &start, start + page_bytes);
}

/* Makes one query at most. */
static void advance(Residency *residency, PageQuery *query)
{
    const Area *area = areas_at(&residency->areas, residency->area_index);
    if (!residency->next_address)
        residency->next_address = is_too_large(query, area) ? area->end : area->start;
    bool is_wanted = area->is_ours ? residency->has_own_bytes : residency->has_runs;
    if (is_wanted && residency->next_address < area->end && !skip_gap(residency, query, area))
        query_pages(residency, query, area);
    if (!is_wanted || residency->next_address == area->end) {
        write_run(residency, area->region);
        residency->area_index++;
        residency->next_address = 0;
        residency->is_in_gap = false;
    }
}

void residency_restart(Residency *residency)
{
    *residency = (Residency){.payload = residency->payload, .areas = residency->areas, .has_own_bytes = true};
    areas_restart(&residency->areas);
    residency->payload.used_bytes = 0;
    residency->has_runs = page_array_reserve(&residency->payload, sizeof(ReadingPayload)) != NULL;
    residency->payload.used_bytes = sizeof(ReadingPayload);
}

bool residency_continue(Residency *residency, PageQuery *query, TimeBudget *budget)
{
    Areas *areas = &residency->areas;
    if (areas->state == AREAS_UNFINISHED)
        areas_continue(areas, budget);
    if (areas->state == AREAS_UNFINISHED)
        return false;
    if (areas->state == AREAS_FAILED)
        residency_fail(residency);
    if (areas->state == AREAS_CUT)
        residency->has_runs = false;
    while (residency->area_index < areas_count(areas) && (residency->has_runs || residency->has_own_bytes)) {
        advance(residency, query);
        if (residency->area_index < areas_count(areas) && time_budget_is_spent(budget))
            return false;
    }
    return true;
}

void residency_fail(Residency *residency)
{
    residency->has_runs = residency->has_own_bytes = false;
}

void residency_free(Residency *residency)
{
    page_array_free(&residency->payload);
    page_array_free(&residency->areas.array);
}
