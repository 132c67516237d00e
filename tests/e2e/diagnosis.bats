#!/usr/bin/env bats
# The diagnosis, on programs with a known cause. all_scenarios.bats runs many more of them.

load harness
load scenarios

first_finding() {
    report_query ".diagnosis.findings[0].$1" "${@:2}"
}

# assert_advice_saves NAME [MORE]: with the advice applied, RSS falls by about the finding's bytes, plus MORE.
assert_advice_saves() {
    local fixed steps=(FIX=1)
    [[ $(first_finding advice) != *malloc_trim* ]] || steps+=(TRIM=1)
    fixed=$(env "${steps[@]}" "$(compile scenarios/waste.c)" "$1" | tail -1)
    assert_near $(($(first_finding bytes) + ${2:-0})) $(($(<"$LOGS.out") - fixed)) 10
}

@test "fragmentation blames the survivors, and a pool for them saves what it says" {
    check_scenario waste.c fragmentation-mixed
    assert_equal "$(first_finding mechanism)" mixed
    assert_equal "$(first_finding related.line)" "$(line_of scenarios/waste.c 'xmalloc(1000)')"
    assert_advice_saves fragmentation-mixed
}

@test "a thinned-out population is told apart, and compacting it saves what it says" {
    check_scenario waste.c fragmentation-thinned
    assert_equal "$(first_finding mechanism)" thinned
    assert_contains "$(first_finding will_not_help)" pool
    # The advice ends in malloc_trim, which also returns the pages that were empty already.
    assert_advice_saves fragmentation-thinned "$(report_query .diagnosis.moment.parts.releasable_bytes)"
}

@test "retention names the block at the top, and releasable is what malloc_trim returns" {
    TRIM=1 check_scenario waste.c retention-heap-top
    assert_equal "$(first_finding mechanism)" heap-top
    assert_equal "$(first_finding related.line)" "$(line_of scenarios/waste.c 'malloc(size + 64)')"
    assert_near "$(report_query .diagnosis.moment.parts.releasable_bytes)" \
        $(($(head -1 "$LOGS.out") - $(tail -1 "$LOGS.out"))) 10
}

@test "retention in thread arenas is named, and the advice saves what it says" {
    check_scenario waste.c retention-thread-arenas
    assert_equal "$(first_finding mechanism)" thread-arenas
    assert_advice_saves retention-thread-arenas
}

@test "under jemalloc the advice on retention is jemalloc's" {
    local program
    program=$(compile scenarios/waste.c)
    MALLOC_CONF=dirty_decay_ms:-1 LIBRARY="$LIBRARY libjemalloc.so.2" record "$program" retention-heap-top
    assert_diagnosis waste.c retention-heap-top
    assert_contains "$(first_finding advice)" MALLOC_CONF
}

@test "next to nothing is left over at any census, and the peak is that of an unprofiled run" {
    check_scenario waste.c fragmentation-beside-table
    # The remainder is whatever makes the parts add up, so it is what shows a part that is missed.
    assert_equal "$(report_query '[.rss_samples[] | select(.estimated | not) |
        .parts.remainder_bytes < 2e6 + .rss_bytes / 20] | unique')" '[true]'
    assert_near "$(report_query .totals.peak_rss_bytes)" \
        "$(PEAK=1 "$(compile scenarios/waste.c)" fragmentation-beside-table)" 3
}

@test "a growing cause outranks a larger constant one, and --to goes back before it" {
    check_scenario waste.c leak-beside-fragmentation
    assert_equal "$(report_query '[.diagnosis.findings[].kind]')" '["leak","fragmentation"]'
    local early_ns
    early_ns=$(report_query '[.rss_samples[] | select(.parts.pinned_bytes > 30e6)][0].time_ns')
    assert_equal "$(report_query .diagnosis.verdict --to $((early_ns / 1000000 + 1))ms)" fragmentation

    run -0 env -u COLUMNS -u LINES LC_ALL=C.UTF-8 heapprof report "$LOGS"
    [ "$(wc -l <<<"$output")" -le 24 ]
    [ "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" -le 80 ]
    [[ ${lines[2]} == LEAK* ]]
    assert_contains "$output" "also fragmentation"
}

@test "a healthy range speaks only for itself" {
    record sleep 0.1
    assert_contains "$(report_query .diagnosis.summary)" 'Nothing to fix: no steady growth'
    assert_contains "$(report_query .diagnosis.summary --to 1h)" 'Nothing to fix in this range'
}

@test "what is filtered out is still diagnosed" {
    check_scenario growth.c leak-in-sawtooth
    local whole option
    whole=$(report_query .diagnosis)
    for option in --filter --focus; do
        assert_equal "$(report_query .diagnosis $option=setvbuf)" "$whole"
        run -3 heapprof check --forbid leak $option=setvbuf "$LOGS"
    done
}

@test "a sawtooth is no leak, but does not hide one" {
    check_scenario growth.c healthy-sawtooth
    check_scenario growth.c leak-in-sawtooth
}

@test "memory that is reserved and never touched is no leak, and its line is told so" {
    check_scenario growth.c healthy-untouched
    assert_equal "$(report_query '[.lines[].advice.kind // empty]')" '["over-reserved"]'
}

@test "growth within a block that was reserved is said to come from writes" {
    check_scenario growth.c leak-into-reserve
    assert_contains "$(report_query '.diagnosis.findings[0].evidence')" 'Writes made'
    assert_contains "$(report_query '.diagnosis.findings[0].advice')" 'make these blocks smaller'
}

@test "a leak of blocks that are half touched says that its growth is the resident part" {
    check_scenario growth.c leak-half-touched
    assert_contains "$(first_finding evidence)" 'The resident part of its'
}

@test "a killed program's leak is found" {
    check_scenario growth.c leak-killed
}

@test "a cache that fills is a plateau, and a brief peak is a spike" {
    check_scenario growth.c plateau-early
    check_scenario growth.c spike-quiet
}

@test "mappings and thread stacks are charged to the line that made them" {
    check_scenario waste.c non-heap-mappings
    check_scenario waste.c non-heap-stacks
}

@test "a forked child's inherited heap is older, not fragmented" {
    record_scenario waste.c fragmentation-inherited
    local child
    child=$(report_query '.processes[] | select(.forked) | .pid')
    assert_equal "$(report_query '.diagnosis | [.verdict, .moment.parts.older_bytes > 40e6]' --process "$child")" \
        '["unknown",true]'
}

@test "a heap that was live in the parent is no riddle in its child" {
    check_scenario waste.c healthy-prefork
}

@test "a slow teardown does not hide the cause" {
    check_scenario growth.c leak-slow-shutdown
    check_scenario waste.c retention-long-epilogue
}

@test "advice is in the line's language, and a leaking buffer is not called harmless" {
    check_scenario collections.rs leak-vec
    assert_equal "$(report_query '.lines[] | select(.growth.steps > 10) | .advice.kind')" null
    check_scenario containers.cpp churn-vectors
    assert_contains "$(first_finding advice)" "reserve() up to 256 B"
}

@test "under a memory verdict the table leads with memory, unless it is sorted" {
    check_scenario collections.rs leak-vec
    local blamed
    blamed="collections.rs:$(first_finding line) "
    assert_contains "$(heapprof report "$LOGS" | grep -A1 'by memory held$')" "$blamed"
    [[ $(heapprof report --sort calls "$LOGS" | grep -m1 -A1 '^ *calls ' | grep .) != *"$blamed"* ]]
}

@test "blocks that replace an older heap are no leak" {
    child=$(record "$(compile inherited_cache.c)")
    [[ $(report_query .diagnosis.verdict --process "$child") =~ ^(healthy|unknown)$ ]]
}
