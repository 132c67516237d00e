/* Strings built without stdio. */
#include "preload/sys/text.h"

#include <string.h>

Text text_over(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (Text){.data = buffer, .capacity = capacity};
}

void text_add_bytes(Text *text, const void *bytes, size_t count)
{
    size_t room = text->capacity - text->length - 1;
    if (count > room) {
        count = room;
        text->is_cut = true;
    }
    memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_number(Text *text, uint64_t value, unsigned base, unsigned least_digits)
{
    char digits[24];
    size_t count = 0;
    for (; value || count < least_digits; value /= base)
        digits[sizeof digits - ++count] = "0123456789abcdef"[value % base];
    text_add_bytes(text, digits + sizeof digits - count, count);
}

static bool is_plain(unsigned char byte)
{
    return (byte >= '+' && byte <= ':') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_';
}

/* C0 controls, DEL, and the UTF-8 form of the C1 controls. */
static bool is_control(const unsigned char *at, const unsigned char *start)
{
    return *at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0) ||
           (at > start && at[-1] == 0xc2 && *at < 0xa0);
}

void text_add_quoted(Text *text, const char *string)
{
    const unsigned char *start = (const unsigned char *)string;
    const unsigned char *at = start;
    while (is_plain(*at))
        at++;
    if (!*at && at > start) {
        text_add(text, string);
        return;
    }
    text_add(text, "'");
    for (at = start; *at; at++) {
        if (*at == '\'') {
            text_add(text, "'\\''");
        } else if (is_control(at, start)) {
            text_add(text, "'$'\\x");
            text_add_number(text, *at, 16, 2);
            text_add(text, "''");
        } else {
            text_add_bytes(text, at, 1);
        }
    }
    text_add(text, "'");
}

uint64_t text_read_number(const char **cursor, unsigned base)
{
    for (uint64_t value = 0;; ++*cursor) {
        char digit = **cursor;
        if (digit >= '0' && digit <= '9')
            value = value * base + (uint64_t)(digit - '0');
        else if (base == 16 && digit >= 'a' && digit <= 'f')
            value = value * base + (uint64_t)(digit - 'a' + 10);
        else
            return value;
    }
}

const char *text_after(const char *string, const char *prefix)
{
    for (; *prefix; prefix++, string++)
        if (*string != *prefix)
            return NULL;
    return string;
}

const char *text_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
