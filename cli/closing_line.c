/* Says where a recording's logs are. */
#include "cli/closing_line.h"

#include "analyzer/base/units.h"
#include "cli/message.h"

/* Spells a path so that it can be pasted into a shell as an argument. */
static char *shell_word(const char *path)
{
    g_autofree char *word = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    bool is_plain = g_regex_match_simple("^[\\w@%+=:,./-]+\\z", word, G_REGEX_RAW, 0);
    return is_plain ? g_steal_pointer(&word) : g_shell_quote(word);
}

void closing_line_print(const Recording *recording)
{
    const RunLogs *logs = &recording->logs;
    g_autofree char *name = g_path_get_basename(logs->paths->pdata[0]);
    g_autofree char *file = g_str_equal(recording->directory, ".")
                                ? g_strdup(name)
                                : g_build_filename(recording->directory, name, NULL);
    bool is_one_file = logs->paths->len == 1 && g_file_test(file, G_FILE_TEST_EXISTS);
    g_autofree char *word = shell_word(is_one_file ? file : recording->directory);
    g_autofree char *size = logs->running_count
                                ? g_strdup_printf("%u still being written", logs->running_count)
                                : g_strdup(label_bytes(logs->total_bytes).text);
    message_print("wrote %u log%s (%s); to read: heapprof report %s", logs->paths->len,
                  logs->paths->len == 1 ? "" : "s", size, word);
}
