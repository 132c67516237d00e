/* Knows a runtime by the module that maps its heap, and calls that heap a leak if it keeps growing. */
#include "analyzer/diagnose/runtime_heap.h"

#include "analyzer/diagnose/rules.h"

typedef struct {
    const char *name;
    const char *modules[6]; /* patterns of their file names */
    const char *advice;
} Runtime;

static const Runtime runtimes[] = {
    {"Python",
     {"python", "python?.*", "libpython*"},
     "use tracemalloc to find the Python line. With PYTHONMALLOC=malloc, heapprof sees each object as a "
     "block."},
    {"V8",
     {"node", "nodejs", "libnode.so*"},
     "take two heap snapshots, as with node --heapsnapshot-signal=SIGUSR2, and compare them in DevTools."},
    {"Java",
     {"libjvm.so"},
     "compare two runs of jcmd PID GC.class_histogram. If they agree, the heap is only filling up to its "
     "-Xmx."},
    {"PHP",
     {"php", "php?.*", "php-fpm*", "php-cgi*", "libphp*"},
     "log memory_get_usage() around the steps of the script. With USE_ZEND_ALLOC=0, heapprof sees each value "
     "as a block."},
    {"Ruby",
     {"ruby", "ruby?.*", "libruby*"},
     "compare two dumps from ObjectSpace.dump_all, with ObjectSpace.trace_object_allocations_start for the "
     "Ruby lines."},
    {"Erlang",
     {"beam.smp"},
     "compare two calls of erlang:memory(), and then the memory of each process or ETS table."},
    {"LuaJIT", {"luajit*", "libluajit*"}, "log collectgarbage(\"count\") around the steps of the script."},
    {"SBCL", {"sbcl"}, "compare two calls of (room t)."},
    {"Boehm GC",
     {"libgc.so*"},
     "find what keeps the objects reachable. GC_PRINT_STATS=1 logs what each collection leaves."},
};

static const Runtime *runtime_of(const Evidence *evidence, const LineLevel *line)
{
    const Row *row = evidence_row(evidence, line->row);
    if (!row || !row->location || line->mapped_bytes <= line->stack_bytes ||
        line->file_bytes > line->mapped_bytes / 2)
        return NULL;
    g_autofree char *name = g_path_get_basename(row->location->module_path);
    for (const Runtime *runtime = runtimes; runtime < runtimes + G_N_ELEMENTS(runtimes); runtime++)
        for (const char *const *pattern = runtime->modules; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, name))
                return runtime;
    return NULL;
}

bool runtime_heap_owns(const Evidence *evidence, const LineLevel *line)
{
    return runtime_of(evidence, line);
}

static TrendPoint read_rows(const RssPoint *point, const void *data)
{
    const GArray *rows = data;
    uint64_t bytes = 0;
    for (guint i = 0; i < rows->len; i++)
        bytes += rss_point_line(point, g_array_index(rows, RowBytes, i).row).mapped_bytes;
    return trend_level(bytes);
}

static void judge_runtime(Evidence *evidence, const Runtime *runtime)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    for (guint i = 0; i < evidence->moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(evidence->moment->lines, LineLevel, i);
        if (runtime_of(evidence, line) == runtime)
            g_array_append_val(rows, ((RowBytes){line->row, line->mapped_bytes}));
    }
    uint64_t bytes = read_rows(evidence->moment, rows).bytes;
    if (!evidence_is_notable(evidence, bytes))
        return;
    Trend trend = trend_of_amount(evidence, read_rows, rows);
    if (trend.shape != SHAPE_RISING || !evidence_is_notable(evidence, trend.growth_bytes) ||
        evidence_is_brief(evidence)) {
        evidence_remark(evidence, "%s is the %s heap, which heapprof cannot see into.",
                        label_bytes(bytes).text, runtime->name);
        return;
    }
    evidence_keep_greatest(rows, bytes);
    Finding *finding = evidence_add(evidence, CAUSE_LEAK, URGENCY_GROWING,
                                    g_array_index(rows, RowBytes, 0).row, trend.growth_bytes);
    finding->mechanism = "runtime-heap";
    finding->from_ns = trend.from_ns;
    finding->summary =
        g_strdup_printf("The %s heap grew by %s, at %s, and had not levelled off.", runtime->name,
                        label_bytes(trend.growth_bytes).text, trend_rate(&trend).text);
    finding->evidence = g_strdup_printf(
        "The runtime maps its heap here, which holds %s. The cause is in the code that it runs.",
        label_bytes(bytes).text);
    finding->advice = g_strdup(runtime->advice);
    finding->futile = FUTILE_ALLOCATOR;
}

void runtime_heap_find(Evidence *evidence)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        judge_runtime(evidence, &runtimes[i]);
}
