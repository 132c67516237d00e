/* Figures as people read them, and times as people type them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that a call can stand as an argument of printf. */
typedef struct {
    char text[32];
} Label;

Label label_count(uint64_t count);                /* 5,000,000 */
Label label_bytes(uint64_t size_bytes);           /* 40 B, 2.3 MiB, 174 MiB */
Label label_duration(uint64_t duration_ns);       /* < 0.1 ms, 35 ms, 2.2 s, 3.5 h */
Label label_share(uint64_t part, uint64_t whole); /* only all is 100%, and only none 0% */

/* Reads "1.5" (seconds), "200ms", "2 min", "1h30m" or "1:30". Returns false for anything else. */
bool duration_parse(const char *text, uint64_t *duration_ns);
