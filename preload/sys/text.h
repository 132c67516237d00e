/* Strings built without stdio. What does not fit is dropped, and the result always ends in a NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *data;
    size_t capacity;
    size_t length;
    bool is_cut;
} Text;

Text text_over(char *buffer, size_t capacity);
void text_add_bytes(Text *text, const void *bytes, size_t count);
void text_add(Text *text, const char *string);
void text_add_number(Text *text, uint64_t value, unsigned base, unsigned least_digits);

/* As one word that is safe to show on a terminal and to paste into a shell. */
void text_add_quoted(Text *text, const char *string);

/* Reads digits, lower case if hex, and moves *cursor past them. */
uint64_t text_read_number(const char **cursor, unsigned base);

/* What follows `prefix` in `string`, or NULL if it starts otherwise. */
const char *text_after(const char *string, const char *prefix);

const char *text_file_name(const char *path);
