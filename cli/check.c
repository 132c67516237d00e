/* heapprof check: fails a CI job when a run is over budget. */
#include "analyzer/base/error.h"
#include "analyzer/base/units.h"
#include "analyzer/compare/caveats.h"
#include "analyzer/profile/wording.h"
#include "analyzer/symbols/text_search.h"
#include "cli/argument.h"
#include "cli/change_arguments.h"
#include "cli/commands.h"
#include "cli/limit_text.h"
#include "cli/message.h"
#include "cli/terminal.h"
#include "viewer/json/change_json.h"
#include "viewer/text/change_output.h"

#include <stdlib.h>

enum {
    KEY_BUDGET = 0x100, /* plus a Figure */
    KEY_BASELINE = KEY_BUDGET + RUN_FIGURE_COUNT,
    KEY_MAX_GROWTH,
    KEY_NO_LEAKS,
    KEY_NO_LOST,
    KEY_NO_DEFAULT_SUPPRESSIONS,
    KEY_FORBID,
    KEY_ALLOW_INCOMPLETE,
    KEY_BENCHMARK,
    KEY_PER,
};

enum { EXIT_CHECK_FAILED = 3, USUAL_TOP = 5 };

typedef struct {
    ProfileArguments *profile;
    Screen screen;
    ChangeArguments output;
    Rules rules;
    const char *budgets[RUN_FIGURE_COUNT]; /* as typed, since --per may follow */
    const char *baseline;
    const char *benchmark;
    bool has_max_growth;
    bool forbids_leaks;
    bool forbids_lost;
    bool counts_runtime_blocks;
} Arguments;

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What fails the check:", 1},
    {"max-calls", KEY_BUDGET + FIGURE_CALLS, "N", 0, "More than N allocations, such as 5000 or 1.5M", 0},
    {"max-bytes", KEY_BUDGET + FIGURE_BYTES, "SIZE", 0, "More than SIZE allocated in all, such as 200MiB", 0},
    {"max-peak", KEY_BUDGET + FIGURE_PEAK, "SIZE", 0, "A heap peak above SIZE", 0},
    {"max-rss", KEY_BUDGET + FIGURE_RSS, "SIZE", 0, "A peak RSS above SIZE", 0},
    {"per", KEY_PER, "N", 0, "The run made N iterations: calls and bytes count for each one", 0},
    {"baseline", KEY_BASELINE, "OLD", 0, "Growth over OLD: a saved report, a log or a directory of logs", 0},
    {"max-growth", KEY_MAX_GROWTH, "PERCENT", 0,
     "How far each of calls, bytes and heap peak may grow; the default is 0", 0},
    {"no-leaks", KEY_NO_LEAKS, NULL, 0, "Any block of your own lines that is live at exit, unless suppressed",
     0},
    {"no-lost", KEY_NO_LOST, NULL, 0,
     "Any block that nothing points to at exit, unless suppressed; or no scan at exit", 0},
    {"no-default-suppressions", KEY_NO_DEFAULT_SUPPRESSIONS, NULL, 0,
     "With --no-leaks: even what the runtime keeps, such as stdout's buffer", 0},
    {"forbid", KEY_FORBID, "VERDICTS", 0,
     "Any of these in the diagnosis: fragmentation, retention, non-heap, bloat, leak, spike, churn, plateau, "
     "failure",
     0},
    {"allow-incomplete", KEY_ALLOW_INCOMPLETE, NULL, 0,
     "Do not fail because a log is incomplete or empty, or its program was killed", 0},
    {NULL, 0, NULL, 0, "What to show:", 2},
    {"benchmark", KEY_BENCHMARK, "NAME", 0, "The name in --format bencher; the default is the program's", 0},
    {0},
};

static void parse_budget(const struct argp_state *state, Rules *rules, Figure figure, const char *text)
{
    enum { MILLION = 1000000 };
    uint64_t iterations = rules_iterations_of(rules, figure);
    uint64_t millionths = 0;
    rules->has_budget[figure] = true;
    if (iterations && limit_parse_rate(text, &millionths)) {
        rules->budgets_each[figure] = (double)millionths / MILLION;
        rules->budgets[figure] =
            (uint64_t)MIN((unsigned __int128)millionths * iterations / MILLION, INT64_MAX);
        return;
    }
    if (figure == FIGURE_CALLS && !limit_parse_count(text, &rules->budgets[figure]))
        argument_fail(state, "--max-calls takes a count, such as 1500000, 1,500,000 or 1.5M, not '%s'%s",
                      text, limit_refusal_hint(text));
    if (figure != FIGURE_CALLS && !limit_parse_size(text, &rules->budgets[figure]))
        argument_fail(state, "--max-%s takes a size, such as 4096, 512K or 1.5GiB, not '%s'%s",
                      figure_words(figure)->name, text, limit_refusal_hint(text));
    rules->budgets_each[figure] = (double)rules->budgets[figure];
    rules->budgets[figure] =
        (uint64_t)MIN((unsigned __int128)rules->budgets[figure] * MAX(iterations, 1), INT64_MAX);
}

/* Returns false unless the text is a list of verdicts. */
static bool add_verdicts(GPtrArray *forbidden, const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", ", -1);
    bool has_word = false;
    for (char **word = words; *word; word++) {
        if (!*g_strstrip(g_strdelimit(*word, "_", '-')))
            continue;
        has_word = true;
        Cause cause = CAUSE_FRAGMENTATION;
        while (cause < CAUSE_HEALTHY && g_ascii_strcasecmp(*word, cause_name(cause)) != 0)
            cause++;
        if (cause == CAUSE_HEALTHY)
            return false;
        if (!g_ptr_array_find(forbidden, cause_name(cause), NULL))
            g_ptr_array_add(forbidden, (char *)cause_name(cause));
    }
    return has_word;
}

static error_t parse_rule(int key, char *text, const struct argp_state *state, Arguments *arguments)
{
    switch (key) {
    case KEY_BUDGET + FIGURE_CALLS:
    case KEY_BUDGET + FIGURE_BYTES:
    case KEY_BUDGET + FIGURE_PEAK:
    case KEY_BUDGET + FIGURE_RSS:
        arguments->budgets[key - KEY_BUDGET] = text;
        return 0;
    case KEY_PER:
        if (!limit_parse_count(text, &arguments->rules.iterations) || !arguments->rules.iterations)
            argument_fail(state, "--per takes the number of iterations, such as 1000 or 1M, not '%s'%s", text,
                          limit_refusal_hint(text));
        return 0;
    case KEY_BASELINE:
        arguments->baseline = text;
        return 0;
    case KEY_MAX_GROWTH:
        arguments->has_max_growth = true;
        if (!limit_parse_percent(text, &arguments->rules.max_growth))
            argument_fail(state, "--max-growth takes a percentage, such as 10, 10%% or 2.5%%, not '%s'%s",
                          text, limit_refusal_hint(text));
        return 0;
    case KEY_NO_LEAKS:
        arguments->forbids_leaks = true;
        return 0;
    case KEY_NO_LOST:
        arguments->forbids_lost = true;
        return 0;
    case KEY_NO_DEFAULT_SUPPRESSIONS:
        arguments->counts_runtime_blocks = true;
        return 0;
    case KEY_FORBID:
        if (!add_verdicts(arguments->rules.forbidden, text))
            argument_fail(
                state,
                "--forbid takes some of fragmentation, retention, non-heap, bloat, leak, spike, churn, "
                "plateau and failure, not '%s'",
                text);
        return 0;
    case KEY_ALLOW_INCOMPLETE:
        arguments->rules.allows_incomplete = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    Arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments->profile;
        state->child_inputs[1] = &arguments->screen;
        state->child_inputs[2] = &arguments->output;
        return 0;
    case KEY_BENCHMARK:
        if (!*text)
            argument_fail(state, "--benchmark takes a name");
        arguments->benchmark = text;
        return 0;
    case ARGP_KEY_END:
        for (Figure figure = FIGURE_CALLS; figure <= FIGURE_RSS; figure++)
            if (arguments->budgets[figure])
                parse_budget(state, &arguments->rules, figure, arguments->budgets[figure]);
        if (arguments->has_max_growth && !arguments->baseline)
            argument_fail(state,
                          "--max-growth needs --baseline; save one with 'heapprof report --json --top 0'");
        return 0;
    default:
        return parse_rule(key, text, state, arguments);
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[LOGS...]",
    .doc = "Hold a run against budgets or a baseline. The exit status is 3 if it fails, and the lines behind "
           "the "
           "failure are named."
           "\vExamples:\n"
           "  heapprof check --max-calls 2M --max-peak 64MiB logs\n"
           "  heapprof check --per 10k --max-calls 3 --focus parse logs\n"
           "  heapprof check --baseline heap.json --max-growth 5% logs\n"
           "  heapprof check --no-lost --suppressions lsan.supp logs\n"
           "  heapprof check --format bencher logs > results.json",
    .children =
        (const struct argp_child[]){
            {.argp = &profile_argp}, {.argp = &terminal_argp}, {.argp = &change_argp}, {0}},
};

static Digest *load_baseline(const Arguments *arguments, GError **error)
{
    g_autoptr(Digest) baseline = digest_load(arguments->baseline, arguments->profile, error);
    if (!baseline || !caveats_shortfall(baseline) || arguments->rules.allows_incomplete)
        return g_steal_pointer(&baseline);
    return FAIL_NULL(error, BAD_INPUT, "%s: the baseline's run %s; make it again, or pass --allow-incomplete",
                     baseline->name, caveats_shortfall(baseline));
}

/* A gate on code that was renamed would pass for ever. */
static bool check_filters(const View *view, GError **error)
{
    const char *options[] = {"--filter", "--focus"};
    const char *texts[] = {view->selection.filter, view->selection.focus};
    for (size_t i = 0; i < G_N_ELEMENTS(texts) && !view->stack_count; i++)
        if (texts[i] && !text_search_finds(view->profile->symbolizer, texts[i]))
            return FAIL(
                error, BAD_INPUT,
                "%s '%s' is in no function name, path or source line of %s, so there is nothing to check; "
                "correct the text, or see whether 'heapprof report' finds the program's lines",
                options[i], texts[i], profile_largest(view->profile)->executable);
    return true;
}

static const char *name_logs(const Arguments *arguments)
{
    char **paths = arguments->profile->paths;
    return paths && !paths[1] ? paths[0] : arguments->baseline ? "the new run" : "the run";
}

static void add_notes(Gate *gate, const Arguments *arguments, const Profile *profile, const Leaks *leaks)
{
    wording_suppressions(profile, gate->notes);
    if (leaks->runtime_bytes + leaks->library_bytes)
        g_ptr_array_add(gate->notes,
                        g_strdup_printf("%s that libraries keep until exit is not counted as a leak",
                                        label_bytes(leaks->runtime_bytes + leaks->library_bytes).text));
    if (arguments->rules.iterations && arguments->baseline)
        g_ptr_array_add(gate->notes,
                        g_strdup("growth compares whole runs, so the baseline must have as many iterations"));
    bool has_rule = gate->outcomes->len &&
                    g_array_index(gate->outcomes, Outcome, gate->outcomes->len - 1).kind != RULE_COMPLETE;
    if (!has_rule && arguments->output.format != FORMAT_BENCHER)
        g_ptr_array_add(gate->notes, g_strdup("no budget was given; 'heapprof check --help' lists them"));
}

static void print_gate(Arguments *arguments, const Gate *gate)
{
    size_t top = change_arguments_top(&arguments->output, USUAL_TOP);
    switch (arguments->output.format) {
    case FORMAT_TEXT:
        gate_print_text(&arguments->screen, gate, top);
        return;
    case FORMAT_MARKDOWN:
        gate_print_markdown(stdout, gate, top);
        return;
    case FORMAT_JSON:
        gate_print_json(stdout, gate, top);
        return;
    case FORMAT_BENCHER:
        break;
    }
    g_autofree char *program = program_stable_name(gate->run->executable);
    digest_print_bencher(stdout, gate->run, &arguments->rules,
                         arguments->benchmark ? arguments->benchmark : program);
    /* The format has no room for words. */
    if (gate->failure_count || gate->notes->len)
        gate_print_text(&(Screen){.stream = stderr, .width = arguments->screen.width}, gate, top);
}

int check_main(int argc, char **argv)
{
    g_auto(ProfileArguments) profile_arguments = PROFILE_ARGUMENTS_INIT;
    g_autoptr(GPtrArray) forbidden = g_ptr_array_new();
    Arguments arguments = {.profile = &profile_arguments,
                           .screen = terminal_screen(),
                           .output.last_format = FORMAT_BENCHER,
                           .rules.forbidden = forbidden};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    profile_arguments.options.with_inclusive = arguments.baseline;

    g_autoptr(GError) error = NULL;
    g_autoptr(Digest) baseline = arguments.baseline ? load_baseline(&arguments, &error) : NULL;
    if (baseline)
        digest_lend_definitions(baseline, &profile_arguments.options);
    g_autoptr(Analysis) analysis = error ? NULL : profile_arguments_load(&profile_arguments, &error);
    if (!analysis || !check_filters(analysis->view, &error))
        return message_fail(error);
    g_autoptr(Digest) run = digest_of_analysis(analysis, name_logs(&arguments));
    g_autoptr(Comparison) comparison = baseline ? comparison_new(baseline, run, &error) : NULL;
    if (error)
        return message_fail(error);
    g_auto(Leaks) leaks = arguments.forbids_leaks
                              ? leaks_find(analysis->view, run, arguments.counts_runtime_blocks)
                              : (Leaks){0};
    g_auto(Leaks) lost = arguments.forbids_lost ? leaks_find_lost(analysis->view, run) : (Leaks){0};
    arguments.rules.lost = arguments.forbids_lost ? &lost : NULL;
    g_autoptr(Gate) gate =
        gate_judge(&arguments.rules, run, comparison, arguments.forbids_leaks ? &leaks : NULL);
    add_notes(gate, &arguments, analysis->profile, &leaks);
    print_gate(&arguments, gate);
    return gate->failure_count ? EXIT_CHECK_FAILED : EXIT_SUCCESS;
}
