/* Writes JSON that is safe inside a script element: no string in it holds a "<", or invalid UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Longer strings end in an ellipsis, so that no name or source line can swell the page. */
enum { SCRIPT_TEXT_BYTES = 1000 };

/* Each puts a comma first where one is due. `key` is NULL inside an array. */
void script_open(GString *json, const char *key, char bracket);
void script_close(GString *json, char bracket);
void script_text(GString *json, const char *key, const char *text); /* NULL is null */
void script_number(GString *json, const char *key, int64_t number);
void script_flag(GString *json, const char *key, bool flag);

/* Frees the text. */
void script_take_text(GString *json, const char *key, char *text);

/* Adds the numbers to the open array. */
void script_numbers(GString *json, const int64_t *numbers, size_t count);

#define SCRIPT_NUMBERS(json, ...)                                                                            \
    script_numbers(json, (const int64_t[]){__VA_ARGS__},                                                     \
                   sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
