/* `cargo heapprof WORDS`: `heapprof run -- cargo WORDS`. Cargo finds us by a link named cargo-heapprof. */
#include "cli/commands.h"
#include "cli/run.h"

#include <string.h>

static const struct argp parser = {
    .parser = run_share_arguments,
    .children = (const struct argp_child[]){{.argp = &launch_argp}, {.argp = &report_argp}, {0}},
    .args_doc = "run|test|bench|nextest [CARGO-ARGUMENT...]",
    .doc = "Build with lines, record the programs that Cargo runs, and show which of their lines allocate.\v"
           "Examples:\n"
           "  cargo heapprof run --release -- input.txt\n"
           "  cargo heapprof --by test test\n"
           "  cargo heapprof -o target/heap bench --bench lookup\n"
           "\n"
           "Options before Cargo's command are those of 'heapprof run'. The exit status is Cargo's.",
};

/* Whether they start with an option that precedes Cargo's command. Both have -q, so the next decides. */
static bool are_all_cargos(char **words)
{
    if (g_str_equal(words[0], "-q") || g_str_equal(words[0], "--quiet"))
        return !words[1] || *words[1] != '-' || are_all_cargos(words + 1);
    return g_regex_match_simple("^(-[qvZC]|--(verbose|color|config|locked|offline|frozen)\\b)", words[0],
                                G_REGEX_RAW, 0);
}

int cargo_heapprof_main(int argc, char **argv)
{
    /* Cargo puts the name of its subcommand first. */
    int first = argc > 1 && g_str_equal(argv[1], "heapprof") ? 2 : 1;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "cargo heapprof");
    if (first == argc || are_all_cargos(argv + first))
        g_ptr_array_add(words, first == argc ? "--help" : "--");
    for (int i = first; i <= argc; i++)
        g_ptr_array_add(words, argv[i]);

    RunArguments arguments = {0};
    argp_parse(&parser, (int)words->len - 1, (char **)words->pdata, ARGP_IN_ORDER, NULL, &arguments);
    /* The parser has done with the word before the command. */
    *--arguments.recording.command = "cargo";
    return run_and_report(&arguments);
}
