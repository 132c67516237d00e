/* Reads, decodes and tidies a text file. */
#include "analyzer/base/typed_file.h"

#include "analyzer/base/error.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>

/* Stops soon after `max_bytes`. Returns an errno value, or 0. */
static int read_bytes(const char *path, size_t max_bytes, GString *bytes)
{
    FILE *stream = g_str_equal(path, "-") ? stdin : fopen(path, "rbe");
    if (!stream)
        return errno;
    char buffer[1 << 14];
    while (bytes->len <= max_bytes && !feof(stream) && !ferror(stream))
        g_string_append_len(bytes, buffer, (gssize)fread(buffer, 1, sizeof buffer, stream));
    int failure = ferror(stream) ? errno : 0;
    if (stream != stdin)
        fclose(stream);
    return failure;
}

/* Our files start with ASCII, so UTF-16 has a NUL among its first four bytes, with its mark or without. */
static char *decode(const GString *bytes)
{
    gsize length = bytes->len;
    const char *encoding = length && (!bytes->str[0] || bytes->str[0] == '\xfe') ? "UTF-16BE" : "UTF-16LE";
    bool is_utf16 = strlen(bytes->str) < MIN(length, 4);
    g_autofree char *text =
        is_utf16 ? g_convert(bytes->str, (gssize)length, "UTF-8", encoding, NULL, &length, NULL)
                 : g_strdup(bytes->str);
    return text && strlen(text) == length ? g_utf8_make_valid(text, -1) : NULL;
}

static char *tidy(char *text)
{
    char *out = text;
    for (const char *in = text; *in;) {
        /* Files that were joined have a mark at the start of each part. */
        if ((out == text || out[-1] == '\n') && strncmp(in, "\xef\xbb\xbf", 3) == 0) {
            in += 3;
        } else if (*in == '\r') {
            *out++ = '\n';
            in += in[1] == '\n' ? 2 : 1;
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
    return text;
}

char *typed_file_read(const char *path, const char *what, size_t max_bytes, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    int failure = read_bytes(path, max_bytes, bytes);
    if (failure)
        return FAIL_NULL(error, BAD_INPUT, "%s: %s; name %s", path, g_strerror(failure), what);
    if (bytes->len > max_bytes)
        return FAIL_NULL(error, BAD_INPUT, "%s: larger than the limit of %zu MiB; name %s", path,
                         max_bytes >> 20, what);
    char *text = decode(bytes);
    if (!text)
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT, "%s: not UTF-8 or UTF-16 text; name %s",
                    path, what);
    return text ? tidy(text) : NULL;
}
