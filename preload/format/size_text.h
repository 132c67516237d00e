/* Sizes as people type them: 4096, 512k, 512KiB, 1.5 GB, 1,000,000. Every unit is binary. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline const char *size_text_skip_space(const char *text)
{
    while (*text == ' ' || (*text >= '\t' && *text <= '\r'))
        text++;
    return text;
}

static inline bool size_text_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* A comma or an underscore separates thousands only before exactly three digits. */
static inline bool size_text_is_separator(const char *text)
{
    return (*text == ',' || *text == '_') && size_text_is_digit(text[1]) && size_text_is_digit(text[2]) &&
           size_text_is_digit(text[3]) && !size_text_is_digit(text[4]);
}

/*
 * Whether the number at the start of `text` has one comma and no point. Where it could be a fraction, nobody
 * can tell which is meant: "1,500 GB" is 1.5 GB in much of the world.
 */
static inline bool size_text_has_lone_comma(const char *text)
{
    unsigned comma_count = 0;
    for (; size_text_is_digit(*text) || *text == ','; text++)
        comma_count += *text == ',';
    return comma_count == 1 && *text != '.';
}

/* Moves *text past a unit and returns its power of two. */
static inline unsigned size_text_read_unit(const char **text)
{
    unsigned shift = 0;
    for (unsigned i = 0; i < 4 && !shift; i++)
        if ((**text | 0x20) == "kmgt"[i])
            shift = 10 * (i + 1);
    if (shift && (*++*text | 0x20) == 'i')
        ++*text;
    if ((**text | 0x20) == 'b')
        ++*text;
    return shift;
}

/* Returns false, leaving *bytes alone, if the text is no size, is ambiguous, or exceeds 2^62 bytes. */
static inline bool size_text_parse(const char *text, uint64_t *bytes)
{
    const uint64_t most = (uint64_t)1 << 62;
    uint64_t whole = 0;
    uint64_t millionths = 0;
    text = size_text_skip_space(text);
    if (!size_text_is_digit(*text) && !(*text == '.' && size_text_is_digit(text[1])))
        return false;
    bool has_lone_comma = size_text_has_lone_comma(text);
    for (; size_text_is_digit(*text) || size_text_is_separator(text); text++) {
        if (whole > most / 10)
            return false;
        if (size_text_is_digit(*text))
            whole = whole * 10 + (uint64_t)(*text - '0');
    }
    if (*text == '.')
        for (uint64_t place = 100000; size_text_is_digit(*++text); place /= 10)
            millionths += place * (uint64_t)(*text - '0');
    text = size_text_skip_space(text);
    unsigned shift = size_text_read_unit(&text);
    if (*size_text_skip_space(text) || whole > most >> shift || (shift && has_lone_comma))
        return false;
    *bytes = (whole << shift) + (millionths << shift) / 1000000;
    return true;
}
