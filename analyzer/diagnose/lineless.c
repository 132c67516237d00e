/* Memory outside the heap that no line makes: static data, memory files, and unknown shared memory. */
#include "analyzer/diagnose/non_heap.h"
#include "analyzer/diagnose/rules.h"

static TrendPoint read_static_data(const RssPoint *point, const void *unused G_GNUC_UNUSED)
{
    return trend_level(point->static_data.bytes.value);
}

static TrendPoint read_memory_files(const RssPoint *point, const void *unused G_GNUC_UNUSED)
{
    return trend_level(point->facts.memory_file_bytes.value);
}

static TrendPoint read_shared(const RssPoint *point, const void *unused G_GNUC_UNUSED)
{
    return trend_level(rss_point_lineless_shared_bytes(point));
}

/*
 * Adds a finding if the amount is large or growing, and sets *growth to a clause on that. What a fork may
 * have inherited is its fault only if it grows.
 */
static Finding *weigh(Evidence *evidence, PointReader *read, const char *mechanism, char **growth)
{
    uint64_t bytes = read(evidence->moment, NULL).bytes;
    if (!evidence_is_notable(evidence, bytes))
        return NULL;
    Trend trend = trend_of_amount(evidence, read, NULL);
    Urgency urgency = non_heap_urgency(evidence, &trend, bytes);
    if (urgency != URGENCY_GROWING && profile_lead(evidence->profile)->is_fork)
        return NULL;
    Finding *finding = evidence_add(evidence, CAUSE_NON_HEAP, urgency, ROW_NONE, bytes);
    finding->mechanism = mechanism;
    finding->futile = FUTILE_ALLOCATOR;
    *growth = urgency == URGENCY_GROWING ? g_strdup_printf(" It still grows by %s.", trend_rate(&trend).text)
                                         : g_strdup("");
    return finding;
}

static char *name_variables(const StaticData *data)
{
    GString *text = g_string_new(NULL);
    for (const VariableLevel *variable = data->variables;
         variable < data->variables + LISTED_VARIABLES &&
         variable->resident_bytes > amount_scaled(data->bytes.value, NOTABLE_SHARE);
         variable++) {
        g_autofree char *module = g_path_get_basename(variable->module_path);
        g_string_append_printf(
            text, "%s%s in %s has %s of its %s resident", text->len ? "; " : "The variable ", variable->name,
            module, label_bytes(variable->resident_bytes).text, label_bytes(variable->size_bytes).text);
    }
    if (!text->len)
        g_string_append(text, "No one variable with a symbol holds much of it");
    return g_string_free(text, FALSE);
}

static void find_static_data(Evidence *evidence)
{
    g_autofree char *growth = NULL;
    Finding *finding = weigh(evidence, read_static_data, "static-data", &growth);
    if (!finding)
        return;
    g_autofree char *variables = name_variables(&evidence->moment->static_data);
    finding->summary = non_heap_summarise(evidence, finding->bytes, "static data");
    finding->evidence = g_strdup_printf("%s.%s", variables, growth);
    finding->advice = g_strdup("write to less of it, or release the pages that are done with by "
                               "MADV_DONTNEED. A page that was once written stays.");
}

static void find_memory_files(Evidence *evidence)
{
    g_autofree char *growth = NULL;
    Finding *finding = weigh(evidence, read_memory_files, "memory-files", &growth);
    if (!finding)
        return;
    const MemoryFacts *facts = &evidence->moment->facts;
    g_autofree char *name = g_utf8_make_valid(facts->largest_file, -1);
    finding->summary =
        g_strdup_printf("%s is in open memory files, on top of an RSS of %s.",
                        label_bytes(finding->bytes).text, label_bytes(evidence->moment->rss_bytes).text);
    finding->evidence =
        g_strdup_printf("The largest is %s, with %s. A container is charged for such pages.%s", name,
                        label_bytes(facts->largest_file_bytes).text, growth);
    finding->advice =
        g_strdup("truncate the file, close and delete it when it is done with, or put it on a disk.");
}

static void find_shared_memory(Evidence *evidence)
{
    g_autofree char *growth = NULL;
    Finding *finding = weigh(evidence, read_shared, "shared-memory", &growth);
    if (!finding)
        return;
    finding->summary = non_heap_summarise(evidence, finding->bytes, "shared memory");
    finding->evidence = g_strdup_printf("No recorded call of this process mapped it.%s", growth);
    finding->advice = g_strdup(
        "find it in /proc/PID/smaps, and make it smaller. Other processes may count the same pages.");
}

void lineless_find(Evidence *evidence)
{
    find_static_data(evidence);
    find_memory_files(evidence);
    find_shared_memory(evidence);
}
