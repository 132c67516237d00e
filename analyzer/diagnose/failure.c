/* A failure: an allocation failed, and the process did not survive it. */
#include "analyzer/diagnose/rules.h"
#include "analyzer/profile/time_of_day.h"
#include "analyzer/profile/wording.h"

#include <signal.h>

/* The signals that a process brings on itself. Any other comes from outside, whatever has failed. */
static bool is_crash(int signal_number)
{
    return signal_number == SIGABRT || signal_number == SIGSEGV || signal_number == SIGBUS ||
           signal_number == SIGILL || signal_number == SIGTRAP;
}

static bool did_little_more(const Profile *alone)
{
    const ProfileProcess *process = profile_lead(alone);
    Weight later = process->last_failure->later;
    return later.blocks <= MAX(EPILOGUE_CALLS, amount_scaled(process->calls, EPILOGUE_SHARE)) ||
           later.bytes < alone->sample_interval_bytes * EPILOGUE_SAMPLES;
}

static uint64_t time_survived_ns(const ProfileProcess *process)
{
    return amount_less(process->end_ns, process->last_failure->time_ns);
}

static bool was_fatal(const Profile *alone)
{
    const ProfileProcess *process = profile_lead(alone);
    if (!process->last_failure || process->last_failure->was_overcome || process_fate(process) == FATE_OPEN)
        return false;
    uint64_t survived_ns = time_survived_ns(process);
    if (process->end == LOG_END_EXIT)
        return process->end_code != 0 && did_little_more(alone) && survived_ns <= EXIT_NS;
    bool has_crashed =
        process->end == LOG_END_NONE || (process->end == LOG_END_SIGNAL && is_crash(process->end_code));
    /* A share of a long run is a long time, so here only a fixed number of calls is little. */
    return has_crashed && (survived_ns <= CRASH_NS || process->last_failure->later.blocks <= EPILOGUE_CALLS);
}

static const char *choose_advice(const Row *row, const LastFailure *failure)
{
    if (failure->size_bytes > INT64_MAX)
        return "check the arithmetic that gives this size. It is a negative number, or a product that "
               "overflows.";
    if (failure->size_bytes >= ABSURD_BYTES)
        return advice_in_language(
            row, "find where this size comes from, and check it against a bound first.",
            "find where this size comes from, and check it against a bound first.",
            "find where this size comes from, and check it against a bound first. try_reserve "
            "returns an error and does not abort.");
    if (failure->kind == FAILURE_OF_MAPPING)
        return "map less, or raise the limit that was reached: see 'ulimit -v -d', vm.max_map_count and "
               "vm.overcommit_memory.";
    if (failure->size_bytes > failure->live_bytes)
        return "check this size or take it in pieces. If it is needed, see 'ulimit -v -d' and the machine's "
               "memory.";
    return "hold less; this line may only have been the last to ask. If all is needed, see 'ulimit -v -d'.";
}

/* "was killed by SIGABRT" */
static char *describe_end(const ProfileProcess *process)
{
    if (process->end == LOG_END_EXIT)
        return g_strdup_printf("exited with status %d", process->end_code);
    g_autofree char *end = wording_process_end(process);
    return g_strconcat("was ", end, NULL);
}

void failure_find(const Profile *alone, GArray *findings)
{
    if (!was_fatal(alone))
        return;
    const ProfileProcess *process = profile_lead(alone);
    const LastFailure *failure = process->last_failure;
    g_autofree char *end = describe_end(process);
    Label size = label_bytes(failure->size_bytes);
    Finding finding = {
        .cause = CAUSE_FAILURE,
        .urgency = URGENCY_FATAL,
        .row = failure->line,
        .bytes = failure->size_bytes,
        .cause_bytes = failure->size_bytes,
        .from_ns = process->start_ns,
        .to_ns = failure->time_ns,
        .mechanism = "failed-call",
        .summary = g_strdup_printf("%s of %s failed, and the process %s.",
                                   failure->kind == FAILURE_OF_MAPPING ? "A mapping" : "An allocation",
                                   size.text, end),
        .evidence = g_strdup_printf("It asked for %s at %s, with %s live.", size.text,
                                    time_of_day_moment(alone, failure->time_ns).text,
                                    label_bytes(failure->live_bytes).text),
        .advice = g_strdup(choose_advice(profile_line(alone, failure->line), failure)),
    };
    g_array_prepend_val(findings, finding);
}
