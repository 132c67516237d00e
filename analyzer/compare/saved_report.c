/* Checks a saved report, and copies what is compared into a Digest. */
#include "analyzer/compare/saved_report.h"

#include "analyzer/base/error.h"
#include "analyzer/base/typed_file.h"

#include <jansson.h>

#define SAVE_COMMAND "heapprof report --json --top 0"

/* About 400,000 lines. */
enum { MAX_REPORT_BYTES = 256 << 20 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#define REFUSE(path, error, format, ...) FAIL(error, BAD_INPUT, "%s" format, path, ##__VA_ARGS__)

static json_t *parse(const char *path, GError **error)
{
    g_autofree char *text =
        typed_file_read(path, "a log, a directory of logs or a saved report", MAX_REPORT_BYTES, error);
    if (!text)
        return NULL;
    if (!text[strspn(text, " \t\n")])
        return FAIL_NULL(error, BAD_INPUT,
                         "%s: the file is empty; save a report with '" SAVE_COMMAND " LOGS'", path);
    json_error_t problem;
    json_t *report = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    return report
               ?: FAIL_NULL(error, BAD_INPUT,
                            "%s:%d: neither a log nor valid JSON (%s); save a report with '" SAVE_COMMAND
                            " LOGS'",
                            path, problem.line, problem.text);
}

/* Some tools write every number as a real. Anything that is no count gives false. */
static bool get_count(const json_t *object, const char *key, uint64_t *count)
{
    const json_t *value = json_object_get(object, key);
    double real = json_number_value(value);
    if (!json_is_number(value) || real < 0 || real > (double)INT64_MAX)
        return false;
    *count = json_is_integer(value) ? (uint64_t)json_integer_value(value) : (uint64_t)real;
    return json_is_integer(value) || (double)*count == real;
}

static const char *get_text(const Digest *digest, const json_t *object, const char *key)
{
    return digest_keep(digest, json_string_value(json_object_get(object, key)));
}

static bool is_set(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

/* Returns the first field that is no count, or NULL. */
static const char *get_figures(const json_t *object, uint64_t *values)
{
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_LIVE; figure++)
        if (!get_count(object, figure_words(figure)->field, &values[figure]))
            return figure_words(figure)->field;
    return NULL;
}

static void get_texts(const Digest *digest, const json_t *array, GPtrArray *texts)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_ptr_array_add(texts, digest_keep(digest, json_string_value(json_array_get(array, i))));
}

static bool check_kind(const Digest *digest, const json_t *report, GError **error)
{
    const char *path = digest->name;
    uint64_t schema = 0;
    if (get_count(report, "schema", &schema) && schema > JSON_SCHEMA)
        return REFUSE(path, error,
                      ": schema %" G_GUINT64_FORMAT
                      " is newer than this heapprof, which reads up to schema %d; upgrade heapprof",
                      schema, JSON_SCHEMA);
    if (!schema || !json_is_array(json_object_get(report, "lines")) ||
        !json_is_boolean(json_object_get(report, "complete")))
        return REFUSE(path, error,
                      ": not a heapprof report, which has \"schema\", \"complete\" and \"lines\"; save one "
                      "with '" SAVE_COMMAND " LOGS'");
    if (!json_is_true(json_object_get(report, "truncated")))
        return true;
    g_autoptr(GString) command = g_string_new(SAVE_COMMAND);
    for (guint i = 0; i < digest->options->len; i++) {
        g_autofree char *word = g_shell_quote(digest->options->pdata[i]);
        g_string_append_printf(command, " %s", word);
    }
    return REFUSE(path, error, ": --top cut this report short; save a whole one with: %s LOGS", command->str);
}

static bool read_totals(Digest *digest, const json_t *report, GError **error)
{
    const json_t *totals = json_object_get(report, "totals");
    const char *part = is_set(report, "selection") ? "selection" : "totals";
    const char *bad_field = get_figures(json_object_get(report, part), digest->totals);
    if (bad_field)
        return REFUSE(digest->name, error, ": %s.%s is not a whole number; save the report again", part,
                      bad_field);
    if (is_set(report, "sample_interval_bytes") &&
        !get_count(report, "sample_interval_bytes", &digest->sample_interval_bytes))
        return REFUSE(digest->name, error,
                      ": sample_interval_bytes is not a whole number; save the report again");
    get_count(totals, "peak_rss_bytes", &digest->totals[FIGURE_RSS]);
    uint64_t calls = 0;
    digest->is_empty = get_count(totals, "calls", &calls) && !calls && !is_set(report, "range");
    digest->is_selected = is_set(report, "selection") || is_set(report, "range");
    digest->is_rss_lower_bound = json_is_true(json_object_get(totals, "peak_rss_is_lower_bound"));
    return true;
}

static bool read_lines(Digest *digest, const json_t *rows, GError **error)
{
    uint64_t calls = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        DigestLine line = {
            .file = get_text(digest, row, "file"),
            .function = get_text(digest, row, "function"),
            .short_function = get_text(digest, row, "short_function"),
            .module = get_text(digest, row, "module"),
            .source = get_text(digest, row, "source"),
            .library_call = get_text(digest, row, "library_call"),
        };
        uint64_t number = 0;
        const char *bad_field = get_figures(row, line.values);
        if (is_set(row, "line") && (!get_count(row, "line", &number) || number > UINT32_MAX))
            bad_field = "line";
        if (bad_field)
            return REFUSE(digest->name, error, ": lines[%zu].%s is not a whole number; save the report again",
                          i, bad_field);
        line.number = (uint32_t)number;
        line.function = line.function ? line.function : "(unknown stack)";
        line.short_function = line.short_function ? line.short_function : line.function;
        calls += line.values[FIGURE_CALLS];
        g_array_append_val(digest->lines, line);
    }
    if (calls != digest->totals[FIGURE_CALLS])
        g_ptr_array_add(digest->warnings,
                        digest_keep(digest, "its lines do not add up to its total, so it was edited"));
    return true;
}

static void read_holders(Digest *digest, const json_t *report)
{
    const json_t *totals = json_object_get(report, "totals");
    const json_t *holders = json_object_get(report, "holders");
    digest->has_scan = !is_set(report, "selection");
    for (Figure figure = FIGURE_LOST; figure <= FIGURE_DUPLICATE; figure++)
        digest->has_scan &= get_count(totals, figure_words(figure)->field, &digest->totals[figure]);
    for (size_t i = 0; digest->has_scan && i < json_array_size(holders); i++) {
        const json_t *holder = json_array_get(holders, i);
        const json_t *first = json_array_get(json_object_get(holder, "path"), 0);
        RootKind root = 0;
        while (root < ROOT_KIND_COUNT &&
               g_strcmp0(root_kind_name(root), get_text(digest, holder, "root")) != 0)
            root++;
        uint64_t bytes = 0;
        if (root < ROOT_KIND_COUNT && get_count(holder, "retained_bytes", &bytes))
            digest_add_holder(digest, root, get_text(digest, holder, "name"),
                              get_text(digest, first, "field"), get_text(digest, first, "short_function"),
                              bytes);
    }
}

/* The first of the processes with the greatest value in a field. */
static size_t find_highest(const json_t *processes, const char *field)
{
    size_t highest = 0;
    for (size_t i = 0; i < json_array_size(processes); i++)
        if (json_integer_value(json_object_get(json_array_get(processes, i), field)) >
            json_integer_value(json_object_get(json_array_get(processes, highest), field)))
            highest = i;
    return highest;
}

static void read_processes(Digest *digest, const json_t *processes)
{
    size_t largest = find_highest(processes, "peak_rss_bytes");
    digest->has_peaks_of_largest = !is_set(json_array_get(processes, 0), "verdict");
    digest->is_peak_elsewhere = largest != find_highest(processes, "peak_bytes");
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *object = json_array_get(processes, i);
        const char *end = get_text(digest, object, "end");
        bool is_killed = g_strcmp0(end, "signal") == 0 || g_strcmp0(end, "unknown") == 0;
        ProfileProcess process = {
            .executable = get_text(digest, object, "executable"),
            .command = get_text(digest, object, "command"),
            .allocator = get_text(digest, object, "allocator"),
            .is_running = g_strcmp0(end, "running") == 0,
            .end = is_killed                       ? LOG_END_SIGNAL
                   : g_strcmp0(end, "detach") == 0 ? LOG_END_DETACH
                                                   : LOG_END_EXIT,
            .end_code = (int)json_integer_value(json_object_get(object, "end_code")),
        };
        digest_add_process(digest, &process, i == largest);
    }
}

Digest *saved_report_read(const char *path, GError **error)
{
    g_autoptr(json_t) report = parse(path, error);
    if (!report)
        return NULL;
    g_autoptr(Digest) digest = digest_new(path);
    get_texts(digest, json_object_get(report, "options"), digest->options);
    get_texts(digest, json_object_get(report, "warnings"), digest->warnings);
    if (!check_kind(digest, report, error) || !read_totals(digest, report, error) ||
        !read_lines(digest, json_object_get(report, "lines"), error))
        return NULL;
    digest->is_saved = true;
    digest->has_first_line_rules = !is_set(report, "line_rules");
    digest->is_complete = json_is_true(json_object_get(report, "complete"));
    digest->has_suppressions = json_array_size(json_object_get(report, "suppressions"));
    digest->command = get_text(digest, report, "command");
    digest->allocator = get_text(digest, report, "allocator");
    digest->verdict = get_text(digest, json_object_get(report, "diagnosis"), "verdict");
    read_holders(digest, report);
    read_processes(digest, json_object_get(report, "processes"));
    if (json_is_true(json_object_get(json_object_get(report, "range"), "ends_early")))
        digest_cut_by_range(digest);
    return g_steal_pointer(&digest);
}
