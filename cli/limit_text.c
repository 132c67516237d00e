/* Reads decimal numbers exactly, so that no rounding moves a limit. */
#include "cli/limit_text.h"

#include "preload/format/size_text.h"

#include <glib.h>

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
    bool has_lone_comma; /* as in "1,500", which is taken for 1500 only where no fraction makes sense */
} Decimal;

/* "1,000", "1_000", "1'000" and "1 000", but not "0,500" or "1,5", which may be fractions. */
static bool is_separator(const char *text, const Decimal *number)
{
    return number->digits && *text && strchr(",_' ", *text) && strspn(text + 1, "0123456789") == 3;
}

/* Returns what follows the number and its spaces, or NULL. */
static const char *read_decimal(const char *text, Decimal *number)
{
    *number = (Decimal){0};
    text = size_text_skip_space(text);
    text += *text == '+';
    if (!g_ascii_isdigit(text[*text == '.']))
        return NULL;
    number->has_lone_comma = size_text_has_lone_comma(text);
    for (bool is_fraction = false;; text++) {
        if (g_ascii_isdigit(*text)) {
            if (number->digits >= INT64_MAX / 10)
                return NULL;
            number->digits = number->digits * 10 + (uint64_t)(*text - '0');
            number->exponent -= is_fraction;
        } else if (*text == '.' && !is_fraction) {
            is_fraction = true;
        } else if (is_fraction || !is_separator(text, number)) {
            break;
        }
    }
    if (g_ascii_tolower(*text) == 'e' && g_ascii_isdigit(text[1 + (text[1] == '+' || text[1] == '-')])) {
        if (number->has_lone_comma)
            return NULL;
        char *end = NULL;
        gint64 exponent = g_ascii_strtoll(text + 1, &end, 10);
        number->exponent += (int)CLAMP(exponent, -100, 100);
        text = end;
    }
    return size_text_skip_space(text);
}

/* Fails unless the number times 10^shift is whole. */
static bool to_integer(Decimal number, int shift, uint64_t *value)
{
    for (number.exponent += shift; number.exponent > 0 && number.digits <= INT64_MAX / 10; number.exponent--)
        number.digits *= 10;
    for (; number.exponent < 0 && number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    *value = number.digits;
    return !number.exponent;
}

bool limit_parse_count(const char *text, uint64_t *count)
{
    static const char units[] = "kmgt";
    Decimal number;
    const char *rest = read_decimal(text, &number);
    if (!rest)
        return false;
    const char *unit = *rest ? strchr(units, g_ascii_tolower(*rest)) : NULL;
    /* In much of the world, "1.000" is a thousand and "1,500k" is 1500. */
    if (unit ? number.has_lone_comma : number.exponent == -3)
        return false;
    return !*size_text_skip_space(rest + (unit != NULL)) &&
           to_integer(number, unit ? 3 * (int)(unit - units + 1) : 0, count);
}

bool limit_parse_rate(const char *text, uint64_t *millionths)
{
    Decimal number;
    const char *rest = read_decimal(text, &number);
    bool may_be_thousands = number.has_lone_comma || (number.exponent == -3 && number.digits >= 1000);
    return rest && !*rest && !may_be_thousands && to_integer(number, 6, millionths);
}

bool limit_parse_size(const char *text, uint64_t *size_bytes)
{
    Decimal number;
    const char *rest = read_decimal(text, &number);
    if (rest && !*rest)
        return limit_parse_count(text, size_bytes);
    return size_text_parse(text, size_bytes);
}

bool limit_parse_percent(const char *text, uint64_t *millionths)
{
    Decimal number;
    const char *rest = read_decimal(text, &number);
    return rest && !number.has_lone_comma && !*size_text_skip_space(rest + (*rest == '%')) &&
           to_integer(number, 6, millionths);
}

const char *limit_refusal_hint(const char *text)
{
    text = size_text_skip_space(text);
    return size_text_has_lone_comma(text + (*text == '+'))
               ? "; a comma can mark thousands or a fraction, so leave it out or write a point"
               : "";
}
