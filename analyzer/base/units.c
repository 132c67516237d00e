/* Formats and parses quantities. */
#include "analyzer/base/units.h"

#include <glib.h>
#include <inttypes.h>

Label label_count(uint64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
    Label label = {0};
    char *out = label.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}

static Label label_scaled(double value, const char *unit)
{
    Label label;
    g_snprintf(label.text, sizeof label.text, "%.*f %s", value < 9.95, value, unit);
    return label;
}

Label label_bytes(uint64_t size_bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (size_bytes < 1024) {
        Label label;
        g_snprintf(label.text, sizeof label.text, "%" PRIu64 " B", size_bytes);
        return label;
    }
    double value = (double)size_bytes / 1024;
    size_t unit = 0;
    for (; value >= 999.5; unit++)
        value /= 1024;
    return label_scaled(value, units[unit]);
}

Label label_duration(uint64_t duration_ns)
{
    double seconds = (double)duration_ns / 1e9;
    if (seconds < 1e-4)
        return (Label){"< 0.1 ms"};
    if (seconds < 0.9995)
        return label_scaled(seconds * 1e3, "ms");
    if (seconds < 600)
        return label_scaled(seconds, "s");
    return seconds < 3 * 3600 ? label_scaled(seconds / 60, "min") : label_scaled(seconds / 3600, "h");
}

Label label_share(uint64_t part, uint64_t whole)
{
    int percent = part ? 100 : 0;
    if (part && part < whole)
        percent = CLAMP((int)((double)part * 100 / (double)whole + 0.5), 0, 99);
    Label label = {"<1%"};
    if (percent || !part)
        g_snprintf(label.text, sizeof label.text, "%d%%", percent);
    return label;
}

/* Seconds in the unit of that name, or 0. */
static double unit_seconds(const char *name, size_t length)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {
        {" ns ", 1e-9},
        {" us µs μs ", 1e-6},
        {" ms msec ", 1e-3},
        {" s sec secs second seconds ", 1},
        {" m min mins minute minutes ", 60},
        {" h hr hrs hour hours ", 3600},
        {" d day days ", 86400},
    };
    g_autofree char *lower = g_ascii_strdown(name, (gssize)length);
    g_autofree char *word = g_strconcat(" ", lower, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (strstr(units[i].names, word))
            return units[i].seconds;
    return 0;
}

/* Reads a number that is not negative, and the spaces after it. */
static bool read_number(const char **cursor, double *value)
{
    const char *start = *cursor;
    char *end = NULL;
    *value = g_ascii_strtod(start, &end);
    *cursor = end + strspn(end, " \t\n\v\f\r");
    return end > start && strspn(start + (*start == '+'), "0123456789.") > 0;
}

static bool parse_clock(const char *cursor, double *seconds)
{
    for (int part = 0; part < 3; part++) {
        double value = 0;
        if (!read_number(&cursor, &value))
            return false;
        *seconds = *seconds * 60 + value;
        if (*cursor != ':')
            return !*cursor;
        cursor++;
    }
    return false;
}

static bool parse_terms(const char *cursor, double *seconds)
{
    do {
        double value = 0;
        if (!read_number(&cursor, &value))
            return false;
        size_t length = strcspn(cursor, "0123456789. ");
        double unit = length ? unit_seconds(cursor, length) : !*cursor;
        if (unit <= 0)
            return false;
        *seconds += value * unit;
        cursor += length;
        cursor += strspn(cursor, " ");
    } while (*cursor);
    return true;
}

#define MOST_TYPED_SECONDS 4e12
#define MOST_KEPT_NS 1e19 /* three centuries, which 64 bits still hold */

bool duration_parse(const char *text, uint64_t *duration_ns)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    double seconds = 0;
    if (!(strchr(trimmed, ':') ? parse_clock(trimmed, &seconds) : parse_terms(trimmed, &seconds)) ||
        seconds > MOST_TYPED_SECONDS)
        return false;
    *duration_ns = seconds > 0 ? (uint64_t)CLAMP(seconds * 1e9 + 0.5, 1, MOST_KEPT_NS) : 0;
    return true;
}
