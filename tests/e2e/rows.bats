#!/usr/bin/env bats
# Which rows a report shows, in what order, and what it claims of them.

load harness

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

record_gains() {
    record "$(compile gains.c -I"$SOURCE_DIR/preload/api")"
}

# gains [OPTION...]: of the lines GROWS, REPLACES, SHRINKS and STAYS.
gains() {
    report_query '[.lines[] | select(.bytes + .max_live_bytes > 100000)] | sort_by(.line) | map(.live_gain_bytes)' "$@"
}

@test "a gain is what is live at the end of the range, less what was at its start" {
    record_gains
    assert_equal "$(gains)" '[40000000,10000000,10000000,60000000]'
    assert_equal "$(gains --from late)" '[20000000,0,-10000000,0]'
    assert_equal "$(gains --from late --filter gains.c)" '[20000000,0,-10000000,0]'
    assert_equal "$(report_query '.groups[0].live_gain_bytes' --from late --by function)" 10000000
    run -0 heapprof report --from late --sort gain --top 0 "$LOGS"
    assert_contains "$(grep -m1 -A2 '^ *calls ' <<<"$output")" 'gained 19 MiB'
    assert_contains "$(grep -A1 'gains.c:' <<<"$output" | tail -1)" 'shrank by 9.5 MiB'
}

@test "a suppressed block is no gain and no loss" {
    record_gains
    echo leak:main >all.supp
    assert_equal "$(gains --from late --suppressions all.supp | jq -c '[.[0], .[3]]')" '[0,0]'
}

@test "a sampled gain is an estimate, and exactly 0 where nothing happened" {
    HEAPPROF_SAMPLE=32768 record_gains
    assert_equal "$(gains --from late | jq -c '[(.[0] / 20e6, .[2] / -10e6 | . > 0.6 and . < 1.4), .[3]]')" '[true,true,0]'
}

@test "two objects are no growing buffer, but a vector that grows once is" {
    record "$(compile pairs.cpp)"
    local query='[.lines[] | select(.calls == 4000)] | sort_by(.line) | map([.growth.steps, .advice.kind])'
    assert_equal "$(report_query "$query")" '[[null,null],[2000,"reserve"]]'
    assert_equal "$(report_query "$query" --filter pairs.cpp)" '[[null,null],[2000,"reserve"]]'
}
