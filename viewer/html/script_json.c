/* Appends JSON values to a string. */
#include "viewer/html/script_json.h"

static void begin_value(GString *json, const char *key)
{
    if (json->len && json->str[json->len - 1] != '[' && json->str[json->len - 1] != '{')
        g_string_append_c(json, ',');
    if (key)
        g_string_append_printf(json, "\"%s\":", key);
}

void script_open(GString *json, const char *key, char bracket)
{
    begin_value(json, key);
    g_string_append_c(json, bracket);
}

void script_close(GString *json, char bracket)
{
    g_string_append_c(json, bracket);
}

void script_text(GString *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (!text) {
        g_string_append(json, "null");
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(json, '"');
    const char *cursor = valid;
    for (; *cursor && cursor - valid < SCRIPT_TEXT_BYTES; cursor = g_utf8_next_char(cursor)) {
        gunichar character = g_utf8_get_char(cursor);
        if (character < ' ' || character == '"' || character == '\\' || character == '<')
            g_string_append_printf(json, "\\u%04x", character);
        else
            g_string_append_unichar(json, character);
    }
    g_string_append(json, *cursor ? "…\"" : "\"");
}

void script_take_text(GString *json, const char *key, char *text)
{
    script_text(json, key, text);
    g_free(text);
}

/* A page holds millions of numbers, and printf would take most of the time. */
void script_number(GString *json, const char *key, int64_t number)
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
    g_string_append_len(json, start, digits + sizeof digits - start);
}

void script_numbers(GString *json, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        script_number(json, NULL, numbers[i]);
}

void script_flag(GString *json, const char *key, bool flag)
{
    begin_value(json, key);
    g_string_append(json, flag ? "true" : "false");
}
