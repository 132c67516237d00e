/* Short names for what hot loops use on both sides of the log. */
#pragma once

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

/* 2^64 over the golden ratio. The high bits of a product with it are a good hash. */
#define GOLDEN_FACTOR 0x9e3779b97f4a7c15U
