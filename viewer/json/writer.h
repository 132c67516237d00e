/*
 * The one writer of JSON. It streams, so no output is ever held as a tree. jansson encodes reals, and strings
 * that need escapes. Text may hold any bytes, and is repaired to UTF-8. A failed write is left in the
 * stream's error flag.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum {
    LAYOUT_ROWS,     /* a line for each field of the top object, and for each element of an array there */
    LAYOUT_INDENTED, /* a line for every value */
    LAYOUT_SCRIPT,   /* one line that is safe in a script element; see JSON_SCRIPT_TEXT_BYTES */
} JsonLayout;

/* Longer strings end in an ellipsis in LAYOUT_SCRIPT, so that no name or source line can swell a page. */
enum { JSON_SCRIPT_TEXT_BYTES = 1000 };

/* Set the first two fields, and leave the others zero. Values may nest 63 deep. */
typedef struct {
    FILE *stream;
    JsonLayout layout;
    unsigned depth;
    uint64_t arrays; /* a bit for each depth at which an array is open */
    bool has_value;  /* in what is open */
} JsonWriter;

/* `key` is NULL for the top value, and inside an array. */
void json_begin_object(JsonWriter *json, const char *key);
void json_begin_array(JsonWriter *json, const char *key);

/* Unless the object is known, puts null in its place and returns false. */
bool json_begin_object_if(JsonWriter *json, const char *key, bool is_known);

/* Closes the innermost object or array. */
void json_end(JsonWriter *json);

void json_put_null(JsonWriter *json, const char *key);
void json_put_flag(JsonWriter *json, const char *key, bool flag);
void json_put_integer(JsonWriter *json, const char *key, int64_t number);
void json_put_real(JsonWriter *json, const char *key, double number);
void json_put_thousandths(JsonWriter *json, const char *key, uint64_t count);

/* Stops at the greatest signed number, which is all that many readers take. */
void json_put_count(JsonWriter *json, const char *key, uint64_t count);

/* The count, or null. */
void json_put_count_if(JsonWriter *json, const char *key, bool is_known, uint64_t count);

/* For a count that is 0 only if it is unknown, and is then null. */
void json_put_nonzero(JsonWriter *json, const char *key, uint64_t count);

/* NULL gives null. The second frees the text. */
void json_put_text(JsonWriter *json, const char *key, const char *text);
void json_take_text(JsonWriter *json, const char *key, char *text);

void json_put_texts(JsonWriter *json, const char *key, const char *const *texts, size_t count);

/* `source` is fields or values that are JSON already, and constant. */
void json_put_literal(JsonWriter *json, const char *source);

/* Adds integers to the open array. */
void json_put_integers(JsonWriter *json, const int64_t *numbers, size_t count);

#define JSON_PUT_INTEGERS(json, ...)                                                                         \
    json_put_integers(json, (const int64_t[]){__VA_ARGS__},                                                  \
                      sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
