/* Writes the records of failed calls, and decides whether small calls can fail. */
#include "preload/record/failures.h"

#include "preload/record/lane_entry.h"
#include "preload/sys/pages.h"
#include "preload/sys/proc_file.h"
#include "preload/sys/real.h"
#include "preload/sys/settings.h"

#include <sys/resource.h>

enum { BURST_NS = 100000000, CALLS_BEFORE_BURST = 64 };

THREAD_LOCAL size_t failure_pending_bytes;
THREAD_LOCAL LastResult last_result;

/* Repeats pack to next to nothing, so a loop's are made alike. Counts and greatest sizes stay true. */
static uint64_t size_to_record(FailureBurst *burst, FailureRecord record, uint64_t now_ns)
{
    if (now_ns - burst->start_ns >= BURST_NS)
        *burst = (FailureBurst){.start_ns = now_ns};
    FailureRecord *largest = &burst->largest[(record.stack * 0x9e3779b9U >> 16) % COUNT_OF(burst->largest)];
    if (largest->stack != record.stack || largest->size_bytes < record.size_bytes)
        *largest = record;
    return ++burst->calls > CALLS_BEFORE_BURST ? largest->size_bytes : record.size_bytes;
}

void record_failure(FailureKind kind, size_t size, Registers caller)
{
    /* Not lane_enter_now(), whose ticks would not repeat. */
    Lane *lane = size ? LANE_ENTER(lane_enter_slowly()) : NULL;
    if (!lane)
        return;
    lane->is_timing = false;
    FailureRecord record = {size, lane_stack(lane, caller), kind};
    record.size_bytes = size_to_record(&lane->failures, record, lane->slow_entry_ns);
    lane_append_record(lane, RECORD_FAILURE, &record, sizeof record);
    lane_leave(lane);
    failure_pending_bytes = 0;
    /* Some limits cannot be asked for, such as an allocator's own. A huge request says nothing of those. */
    if (size <= UINT32_MAX)
        failures_expect_small();
}

static void *checked_malloc(size_t size)
{
    RETURN_CHECKED(real.malloc(size), size);
}

static void *checked_calloc(size_t count, size_t size)
{
    RETURN_CHECKED(real.calloc(count, size), count * size);
}

static void *checked_realloc(void *block, size_t size)
{
    RETURN_CHECKED(real.realloc(block, size), size);
}

SkippedCalls skipped = {checked_malloc, checked_calloc, checked_realloc, false};

void failures_expect_small(void)
{
    if (skipped.malloc == checked_malloc)
        return;
    __atomic_store_n(&skipped.may_jump, false, __ATOMIC_RELAXED);
    __atomic_store_n(&skipped.malloc, checked_malloc, __ATOMIC_RELAXED);
    __atomic_store_n(&skipped.calloc, checked_calloc, __ATOMIC_RELAXED);
    __atomic_store_n(&skipped.realloc, checked_realloc, __ATOMIC_RELAXED);
}

static bool are_jumps_forbidden;

void failures_forbid_jumps(void)
{
    are_jumps_forbidden = true;
    __atomic_store_n(&skipped.may_jump, false, __ATOMIC_RELAXED);
}

bool failures_follow_from_limit(int resource)
{
    return resource == RLIMIT_AS || resource == RLIMIT_DATA;
}

static bool note_overcommit_mode(const char *line, void *is_strict)
{
    *(bool *)is_strict = *line == '2';
    return false;
}

static bool is_memory_limited(void)
{
    pages_read_limits();
    if (pages_limit_bytes() != SIZE_MAX)
        return true;
    bool is_strict = false;
    proc_file_read("/proc/sys/vm/overcommit_memory", note_overcommit_mode, &is_strict);
    return is_strict;
}

void failures_start(void)
{
    if (!settings.sample_interval_bytes)
        return;
    if (is_memory_limited())
        failures_expect_small();
    else
        skipped = (SkippedCalls){real.malloc, real.calloc, real.realloc, !are_jumps_forbidden};
}

PROCESS_AT_START(failures_start);
