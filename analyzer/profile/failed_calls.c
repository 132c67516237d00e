/* Sums the processes' failed calls, and puts them into words. */
#include "analyzer/profile/failed_calls.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/units.h"
#include "analyzer/profile/wording.h"

static int compare_largest_first(const void *first, const void *second)
{
    const FailedLine *a = first;
    const FailedLine *b = second;
    return a->largest_bytes != b->largest_bytes ? COMPARE(b->largest_bytes, a->largest_bytes)
                                                : COMPARE(b->calls, a->calls);
}

GArray *failed_calls_by_line(const Profile *profile)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(FailedLine));
    g_autofree guint *number_of_line = g_new0(guint, profile->line_count);
    for (uint32_t i = 0; i < profile->process_count; i++) {
        const GArray *lines = profile->processes[i].failed_lines;
        for (guint j = 0; lines && j < lines->len; j++) {
            FailedLine line = g_array_index(lines, FailedLine, j);
            if (!number_of_line[line.line]) {
                number_of_line[line.line] = g_array_append_val(all, line)->len;
                continue;
            }
            FailedLine *sum = &g_array_index(all, FailedLine, number_of_line[line.line] - 1);
            uint64_t calls = sum->calls + line.calls;
            if (line.largest_bytes > sum->largest_bytes)
                *sum = line;
            sum->calls = calls;
        }
    }
    g_array_sort(all, compare_largest_first);
    return all;
}

char *failed_calls_sentence(const Profile *profile)
{
    g_autoptr(GArray) lines = failed_calls_by_line(profile);
    if (!lines->len)
        return NULL;
    uint64_t calls = 0;
    for (guint i = 0; i < lines->len; i++)
        calls += g_array_index(lines, FailedLine, i).calls;
    const FailedLine *largest = &g_array_index(lines, FailedLine, 0);
    g_autofree char *place = wording_place(profile->lines[largest->line].location, 0);
    Label size = label_bytes(largest->largest_bytes);
    if (calls == 1)
        return g_strdup_printf("An allocation of %s failed at %s.", size.text, place);
    if (lines->len == 1)
        return g_strdup_printf("%s allocations of up to %s failed at %s.", label_count(calls).text, size.text,
                               place);
    return g_strdup_printf("%s allocations failed on %s lines; the largest, of %s, at %s.",
                           label_count(calls).text, label_count(lines->len).text, size.text, place);
}
