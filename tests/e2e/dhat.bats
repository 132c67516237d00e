#!/usr/bin/env bats
# Our totals beside those of Valgrind's DHAT, which finds them by emulating the program.

load harness

# Start-up code meets another environment under Valgrind, so the totals may differ by 0.2%.
assert_agrees_with_dhat() {
    local theirs=$BATS_TEST_TMPDIR/dhat.json
    valgrind -q --tool=dhat --run-libc-freeres=no --run-cxx-freeres=no --read-inline-info=no \
        --dhat-out-file="$theirs" "$@" >/dev/null
    record "$@" >/dev/null
    # shellcheck disable=SC2016 # jq expands them
    run -0 jq -r --argjson ours "$(report_query .totals)" '
        {calls: ([.pps[].tbk] | add), bytes: ([.pps[].tb] | add), peak_bytes: ([.pps[].gb] | add)} | to_entries[]
        | select($ours[.key] / .value - 1 | fabs > 0.002) | "\(.key) is \($ours[.key]); DHAT has \(.value)"' "$theirs"
    assert_equal "$output" ""
}

@test "a Rust program has DHAT's calls, bytes and peak" {
    assert_agrees_with_dhat "$(compile "$SOURCE_DIR/tests/bench/workloads/words.rs")" 10000
}

@test "lua has DHAT's calls, bytes and peak" {
    assert_agrees_with_dhat lua5.4 -e 'collectgarbage("stop") local rows = {} for i = 1, 20000 do rows[i] = {i} end'
}

@test "sqlite has DHAT's calls, bytes and peak" {
    assert_agrees_with_dhat sqlite3 :memory: 'select length(group_concat(hex(value))) from generate_series(1, 30000)'
}
