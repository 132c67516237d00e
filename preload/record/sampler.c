/*
 * Sampling treats the bytes that a thread allocates as a line with marks at exponentially distributed gaps,
 * and records the blocks that cover a mark. A block's chance then depends on its size alone.
 */
#include "preload/record/sampler.h"

#include "preload/format/layout.h"
#include "preload/sys/amounts.h"
#include "preload/sys/clock.h"
#include "preload/sys/settings.h"

/*
 * A thread leaves the fast path this often, so that its caller can see whether a reading is due. One that has
 * done so many times in this tick of the kernel is busy, and soon comes again.
 */
enum { USUAL_ALLOWANCE = 16 << 10, CHOICES_WHEN_BUSY = 32 };

typedef struct {
    uint64_t gap_bytes; /* to the next mark, besides the allowance; 0 before the first draw */
    uint64_t random;
    uint64_t watched_until_ordinal;
    uint64_t coarse_time;
    uint64_t busy_from_ordinal;
    uint32_t generation;
} Sampler;

THREAD_LOCAL uint64_t sampler_allowance;
THREAD_LOCAL uint64_t sampler_ordinal;
static THREAD_LOCAL Sampler sampler;
uint64_t sampler_extra_bytes;

void sampler_start(void)
{
    sampler_extra_bytes = settings.sample_interval_bytes ? LOG_SAMPLE_EXTRA_BYTES : SAMPLER_MOST_ALLOWANCE;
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
    uint64_t bits = sampler.random += GOLDEN_FACTOR;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    unsigned __int128 gap =
        (unsigned __int128)negative_log((bits ^ bits >> 31) | 1) * settings.sample_interval_bytes;
    return (uint64_t)(gap >> 32) + 1;
}

static uint64_t most_allowance(void)
{
    uint64_t coarse_time = clock_coarse();
    if (coarse_time != sampler.coarse_time || !clock_has_coarse())
        sampler.busy_from_ordinal = sampler_ordinal + CHOICES_WHEN_BUSY;
    sampler.coarse_time = coarse_time;
    return sampler_ordinal < sampler.busy_from_ordinal ? USUAL_ALLOWANCE : SAMPLER_MOST_ALLOWANCE;
}

bool sampler_chooses(size_t size, uint32_t generation, uint32_t pid)
{
    if (sampler.generation != generation) {
        sampler = (Sampler){.generation = generation};
        sampler.random = (clock_now_ns() ^ (uint64_t)pid << 40) * 0xd6e8feb86659fd93U + (uintptr_t)&sampler;
        sampler.gap_bytes = draw_gap_bytes();
        sampler_allowance = 0;
    }
    uint64_t gap_bytes = sampler.gap_bytes + sampler_allowance;
    bool is_hit = size >= gap_bytes || size + LOG_SAMPLE_EXTRA_BYTES >= gap_bytes;
    gap_bytes = is_hit ? draw_gap_bytes() : gap_bytes - size - LOG_SAMPLE_EXTRA_BYTES;
    /* The calls after a sample all come here, to be counted: that tells whether the block is short-lived. */
    sampler_ordinal++;
    if (is_hit)
        sampler.watched_until_ordinal = sampler_ordinal + SAMPLER_SHORT_LIVED_CALLS;
    /* The allowance stops short of the mark. */
    sampler_allowance = smaller(gap_bytes, most_allowance()) - 1;
    if (sampler_ordinal <= sampler.watched_until_ordinal)
        sampler_allowance = 0;
    sampler.gap_bytes = gap_bytes - sampler_allowance;
    return is_hit;
}
