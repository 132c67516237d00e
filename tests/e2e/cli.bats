#!/usr/bin/env bats
# The heapprof command itself: help, version and bad usage.

load harness

@test "--version names the release" {
    run -0 heapprof --version
    [[ $output =~ ^heapprof\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "--help gives examples" {
    run -0 heapprof --help
    assert_contains "$output" "heapprof run -- ./app"
}

@test "no command is bad usage" {
    run -2 heapprof
    assert_contains "$output" "Usage: heapprof"
}

@test "an unknown command is refused by name, with no control characters" {
    run -2 heapprof $'frob\e[31m'
    assert_contains "$output" "unknown command 'frob\\x1b[31m'"
}

@test "a failed write to standard output is an error" {
    run -1 sh -c 'heapprof --help >/dev/full'
    assert_contains "$output" "cannot write to standard output"
}

@test "every subcommand refuses a bad value in one line, which names its help" {
    for words in 'record --pid 12x' 'run --keep 1' 'report --top x' 'check --max-peak x' 'replay --to x'; do
        # shellcheck disable=SC2086 # the words are arguments
        run -2 heapprof $words
        [[ ${#lines[@]} == 1 && $output == "heapprof: "*"; see 'heapprof ${words%% *} --help'" ]]
    done
}
