#!/usr/bin/env bats
# What an attach tells of a heap that was there before it.

load harness
load attach

setup() {
    require_ptrace
}

# look_at ARGUMENT...: starts attach/bloated.c, and attaches for a moment.
look_at() {
    teardown
    start_target "$(compile attach/bloated.c -pthread)" "$@"
    rm -rf "$LOGS"
    heapprof record -q -o "$LOGS" --pid "$TARGET" --duration 0.05
}

# first_finding BYTES: its kind, and whether its bytes are within 5% of these.
first_finding() {
    report_query ".diagnosis.findings[0] | [.kind, (.bytes / $1 - 1 | fabs) < 0.05]"
}

@test "gaps between older blocks are fragmentation, with the size that pins them, in any arena" {
    for place in '' thread; do
        look_at gaps ${place:+"$place"}
        assert_equal "$(first_finding $((80000 * 912)))" '["fragmentation",true]'
        assert_contains "$(report_query '.diagnosis.findings[0].evidence')" 'Blocks of 25 to 40 B'
        tell t
        ((ANSWER < 4000000))
    done
}

@test "older empty pages are retention, as much as malloc_trim gives back, though fast bins cut them up" {
    for place in '' thread; do
        look_at fast ${place:+"$place"}
        assert_equal "$(first_finding $((80000 * 960)))" '["retention",true]'
        tell t
        assert_equal "$(first_finding "$ANSWER")" '["retention",true]'
    done
    assert_contains "$(heapprof report "$LOGS")" 'Try: call malloc_trim(0)'
}

@test "an older heap that is in use, or is filled again, is no waste" {
    look_at live
    assert_equal "$(report_query '[.diagnosis.verdict, .diagnosis.findings]')" '["unknown",[]]'
    look_at gaps
    attach
    tell f
    detach
    assert_equal "$(report_query '[.diagnosis.findings[] | select(.mechanism == "older-heap")]')" '[]'
}
