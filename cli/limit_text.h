/* Budgets and percentages as people type them. Each parser returns false for anything else. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* 1000000, 1,000,000, 1_000_000, 1e6, 1M or 1000k. A count's units are decimal. */
bool limit_parse_count(const char *text, uint64_t *count);

/* A count that may have a fraction, such as 2.5; gives millionths. */
bool limit_parse_rate(const char *text, uint64_t *millionths);

/* 512k, 1.5 GiB, 1e6 and so on. A size's units are binary. */
bool limit_parse_size(const char *text, uint64_t *size_bytes);

/* 10, 10%, +2.5 %; gives millionths of a percent. */
bool limit_parse_percent(const char *text, uint64_t *millionths);

/* What to add to the message on a text that these or size_text_parse() refused: "; ...", or nothing. */
const char *limit_refusal_hint(const char *text);
