/*
 * Sampling treats the bytes that a thread allocates as a line with marks at exponentially distributed gaps,
 * and records the blocks that cover a mark. A block's chance then depends on its size alone.
 */
#include "preload/record/selection.h"

#include "preload/record/lane_entry.h"
#include "preload/record/memory_watch.h"
#include "preload/record/sampled_blocks.h"
#include "preload/sys/settings.h"

enum {
    LONGEST_ALLOWANCE = 16 << 10, /* a thread comes by this often to see whether memory should be sampled */
    SHORT_LIVED_CALLS = 16,
};

typedef struct {
    uint64_t gap_bytes; /* to the next mark, besides the allowance; 0 before the first draw */
    uint64_t random;
    uint64_t turn; /* counts the allocations that came here */
    uint64_t watched_until_turn;
    uint64_t coarse;
    uint32_t generation;
} Sampler;

THREAD_LOCAL uint64_t selection_allowance;
static THREAD_LOCAL Sampler sampler;
uint64_t selection_extra_bytes;

bool selection_start(void)
{
    selection_extra_bytes = settings.sample_interval_bytes ? LOG_SAMPLE_EXTRA_BYTES : LONGEST_ALLOWANCE;
    return sampled_blocks_start(settings.sample_interval_bytes);
}

uint64_t selection_progress(void)
{
    return sampler.turn * LONGEST_ALLOWANCE * 2 + selection_allowance;
}

/*
 * -ln(value / 2^64), in units of 2^-32, one bit at a time by squaring. Floating point would set flags that
 * the program can see.
 */
static uint64_t negative_log(uint64_t value)
{
    const uint64_t ln_2 = 2977044472;
    int shift = __builtin_clzll(value);
    uint64_t mantissa = value << shift >> 32;
    uint64_t log_2 = (uint64_t)(shift + 1) << 24;
    for (int bit = 23; bit >= 0; bit--) {
        mantissa *= mantissa;
        log_2 -= mantissa >> 63 << bit;
        mantissa >>= 31 + (mantissa >> 63);
    }
    return log_2 * ln_2 >> 24;
}

static uint64_t draw_gap_bytes(void)
{
    uint64_t bits = sampler.random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    unsigned __int128 gap =
        (unsigned __int128)negative_log((bits ^ bits >> 31) | 1) * settings.sample_interval_bytes;
    return (uint64_t)(gap >> 32) + 1;
}

static void watch_memory(void)
{
    uint64_t coarse = clock_coarse();
    if (coarse != sampler.coarse || !clock_has_coarse())
        memory_watch_poll(log_writer_now_ns());
    sampler.coarse = coarse;
}

static bool is_sampled(size_t size)
{
    if (sampler.generation != process.generation) {
        sampler = (Sampler){.generation = process.generation};
        sampler.random =
            (clock_now_ns() ^ (uint64_t)process.pid << 40) * 0xd6e8feb86659fd93U + (uintptr_t)&sampler;
        sampler.gap_bytes = draw_gap_bytes();
        selection_allowance = 0;
    }
    uint64_t gap_bytes = sampler.gap_bytes + selection_allowance;
    bool is_hit = size >= gap_bytes || size + LOG_SAMPLE_EXTRA_BYTES >= gap_bytes;
    gap_bytes = is_hit ? draw_gap_bytes() : gap_bytes - size - LOG_SAMPLE_EXTRA_BYTES;
    /* The calls after a sample all come here, to be counted: that tells whether the block is short-lived. */
    sampler.turn++;
    if (is_hit)
        sampler.watched_until_turn = sampler.turn + SHORT_LIVED_CALLS;
    selection_allowance = gap_bytes < LONGEST_ALLOWANCE ? gap_bytes : LONGEST_ALLOWANCE;
    if (sampler.turn <= sampler.watched_until_turn)
        selection_allowance = 0;
    sampler.gap_bytes = gap_bytes - selection_allowance;
    if (!is_hit)
        watch_memory();
    return is_hit;
}

static bool keeps_new(size_t size)
{
    return (!settings.sample_interval_bytes || is_sampled(size)) && !process.is_paused;
}

static bool keeps_old(const void *block)
{
    return block && (!settings.sample_interval_bytes || sampled_blocks_take(block));
}

static void mark_if_short_lived(Lane *lane, const void *block, uint64_t turn)
{
    for (size_t i = 0; i < COUNT_OF(lane->recent_samples); i++) {
        RecentSample *recent = &lane->recent_samples[i];
        if (recent->block == block && turn - recent->turn <= SHORT_LIVED_CALLS) {
            lane_append_record(lane, RECORD_SHORT_LIVED, "", 0);
            recent->block = NULL;
        }
    }
}

static Lane *enter(const void *old_block, bool is_allocation, size_t size)
{
    bool is_recording = process_prepare();
    /* Calls that go unrecorded would run the countdown down until it wrapped. */
    if (thread_lane && thread_lane->countdown < -1)
        thread_lane->countdown = -1;
    if (!is_recording)
        return NULL;
    uint64_t turn = sampler.turn;
    bool has_old = keeps_old(old_block);
    bool has_new = is_allocation && keeps_new(size);
    Lane *lane = has_old || has_new ? lane_enter_slowly() : NULL;
    if (!lane)
        return NULL;
    lane->keeps_old = has_old;
    lane->keeps_new = has_new;
    if (has_old && settings.sample_interval_bytes)
        mark_if_short_lived(lane, old_block, turn);
    return lane;
}

Lane *selection_enter_allocation(size_t size)
{
    return enter(NULL, true, size);
}

Lane *selection_enter_free(const void *block)
{
    return enter(block, false, 0);
}

Lane *selection_enter_reallocation(const void *old_block, size_t size)
{
    return enter(old_block, true, size);
}

void selection_track(Lane *lane, const void *block)
{
    if (!settings.sample_interval_bytes)
        return;
    sampled_blocks_add(block);
    lane->recent_samples[sampler.turn % COUNT_OF(lane->recent_samples)] = (RecentSample){block, sampler.turn};
}
