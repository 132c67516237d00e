/* Puts the commas, brackets and line breaks between values. */
#include "viewer/json/writer.h"

#include <glib.h>
#include <jansson.h>

static bool is_in_array(const JsonWriter *json)
{
    return json->arrays >> json->depth & 1;
}

static bool breaks_lines(const JsonWriter *json)
{
    if (json->layout == LAYOUT_ROWS)
        return json->depth == 1 || (json->depth == 2 && is_in_array(json));
    return json->layout == LAYOUT_INDENTED && json->depth;
}

static int write_encoded(const char *bytes, size_t length, void *context)
{
    const JsonWriter *json = context;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '<' && json->layout == LAYOUT_SCRIPT)
            fputs("\\u003c", json->stream);
        else
            fputc_unlocked(bytes[i], json->stream);
    }
    return 0;
}

static void encode(JsonWriter *json, json_t *value)
{
    json_dump_callback(value, write_encoded, json, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
}

/* Nearly every key and name needs no escape, and encoding those would take most of the time. */
static bool put_if_plain(const JsonWriter *json, const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' && text[length] != '\\' &&
           (text[length] != '<' || json->layout != LAYOUT_SCRIPT))
        length++;
    if (text[length] || (json->layout == LAYOUT_SCRIPT && length > JSON_SCRIPT_TEXT_BYTES))
        return false;
    fputc_unlocked('"', json->stream);
    fwrite_unlocked(text, 1, length, json->stream);
    fputc_unlocked('"', json->stream);
    return true;
}

static void encode_text(JsonWriter *json, const char *text)
{
    if (put_if_plain(json, text))
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (json->layout != LAYOUT_SCRIPT || strlen(valid) <= JSON_SCRIPT_TEXT_BYTES) {
        encode(json, json_string_nocheck(valid));
        return;
    }
    *g_utf8_prev_char(valid + JSON_SCRIPT_TEXT_BYTES + 1) = '\0';
    encode(json, json_sprintf("%s…", valid));
}

static void begin_value(JsonWriter *json, const char *key)
{
    if (json->has_value)
        fputc_unlocked(',', json->stream);
    json->has_value = true;
    if (breaks_lines(json))
        fprintf(json->stream, "\n%*s", 2 * (int)json->depth, "");
    if (!key)
        return;
    encode_text(json, key);
    fputc_unlocked(':', json->stream);
    if (breaks_lines(json))
        fputc_unlocked(' ', json->stream);
}

static void begin_container(JsonWriter *json, const char *key, bool is_array)
{
    begin_value(json, key);
    fputc_unlocked(is_array ? '[' : '{', json->stream);
    json->arrays |= (uint64_t)is_array << ++json->depth;
    json->has_value = false;
}

void json_begin_object(JsonWriter *json, const char *key)
{
    begin_container(json, key, false);
}

bool json_begin_object_if(JsonWriter *json, const char *key, bool is_known)
{
    (is_known ? json_begin_object : json_put_null)(json, key);
    return is_known;
}

void json_begin_array(JsonWriter *json, const char *key)
{
    begin_container(json, key, true);
}

void json_end(JsonWriter *json)
{
    if (json->has_value && breaks_lines(json))
        fprintf(json->stream, "\n%*s", 2 * ((int)json->depth - 1), "");
    fputc_unlocked(is_in_array(json) ? ']' : '}', json->stream);
    json->arrays &= ~((uint64_t)1 << json->depth--);
    json->has_value = true;
    if (!json->depth && json->layout != LAYOUT_SCRIPT)
        fputc('\n', json->stream);
}

void json_put_null(JsonWriter *json, const char *key)
{
    begin_value(json, key);
    fputs_unlocked("null", json->stream);
}

void json_put_flag(JsonWriter *json, const char *key, bool flag)
{
    begin_value(json, key);
    fputs_unlocked(flag ? "true" : "false", json->stream);
}

/* A page holds millions of numbers, and printf would take most of the time. */
void json_put_integer(JsonWriter *json, const char *key, int64_t number)
{
    begin_value(json, key);
    char digits[24];
    char *start = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--start = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (number < 0)
        *--start = '-';
    while (start < digits + sizeof digits)
        putc_unlocked(*start++, json->stream);
}

void json_put_thousandths(JsonWriter *json, const char *key, uint64_t count)
{
    json_put_count(json, key, count / 1000);
    putc_unlocked('.', json->stream);
    unsigned rest = count % 1000;
    do {
        putc_unlocked('0' + (int)(rest / 100), json->stream);
        rest = rest % 100 * 10;
    } while (rest);
}

void json_put_real(JsonWriter *json, const char *key, double number)
{
    begin_value(json, key);
    encode(json, json_real(number));
}

void json_put_count(JsonWriter *json, const char *key, uint64_t count)
{
    json_put_integer(json, key, (int64_t)MIN(count, (uint64_t)INT64_MAX));
}

void json_put_count_if(JsonWriter *json, const char *key, bool is_known, uint64_t count)
{
    if (is_known)
        json_put_count(json, key, count);
    else
        json_put_null(json, key);
}

void json_put_nonzero(JsonWriter *json, const char *key, uint64_t count)
{
    json_put_count_if(json, key, count, count);
}

void json_put_text(JsonWriter *json, const char *key, const char *text)
{
    if (!text) {
        json_put_null(json, key);
        return;
    }
    begin_value(json, key);
    encode_text(json, text);
}

void json_take_text(JsonWriter *json, const char *key, char *text)
{
    json_put_text(json, key, text);
    g_free(text);
}

void json_put_texts(JsonWriter *json, const char *key, const char *const *texts, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_put_text(json, NULL, texts[i]);
    json_end(json);
}

void json_put_literal(JsonWriter *json, const char *source)
{
    begin_value(json, NULL);
    fputs_unlocked(source, json->stream);
}

void json_put_integers(JsonWriter *json, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_put_integer(json, NULL, numbers[i]);
}
