#!/usr/bin/env bats
# heapprof report and heapprof annotate, on programs whose figures follow from their source.

load harness

SOURCE=report_lines.c

record_lines() {
    record "$(compile "$SOURCE")" "$@"
}

@test "the top row of a Rust word count is its hot line" {
    local source=$SOURCE_DIR/tests/bench/workloads/words.rs
    rustc -O -Cdebuginfo=line-tables-only "$source" -o "$BATS_TEST_TMPDIR/words"
    record "$BATS_TEST_TMPDIR/words"
    run -0 heapprof report "$LOGS"
    assert_contains "$(grep -A1 -m1 ' calls ' <<<"$output" | tail -1)" "5,000,000"
    assert_contains "$(grep -m1 '^ *5,000,000' <<<"$output")" "words.rs:$(line_of "$source" HOT)  let key"
}

@test "a String grown by push_str is one buffer that doubled, on the user's line" {
    record "$(compile push_str.rs)"
    run -0 heapprof report "$LOGS"
    assert_contains "$(grep -A1 "push_str.rs:$(line_of push_str.rs GROWS) " <<<"$output")" \
        "1 buffer doubled 14 times, 8 B to 128 KiB"
}

@test "each line has its own figures" {
    record_lines
    assert_equal "$(line_figure $SOURCE CHURN calls)" 1300
    assert_equal "$(line_figure $SOURCE CHURN short_lived_calls)" 1300
    assert_equal "$(line_figure $SOURCE CHURN max_live_bytes)" 100
    assert_equal "$(line_figure $SOURCE SPIKE peak_bytes)" 1048576
    assert_equal "$(line_figure $SOURCE LEAK live_at_exit_bytes)" 777
    assert_equal "$(line_figure $SOURCE MAIN inclusive_bytes)" 100000
    assert_equal "$(line_figure $SOURCE INSIDE calls) $(line_figure $SOURCE INSIDE inclusive_calls)" "0 1"
    assert_equal "$(line_figure $SOURCE INSIDE calls --no-default-wrappers)" 1
    assert_equal "$(line_figure $SOURCE WORKER calls --wrapper churn)" 300
}

@test "the default fits a small screen, and colour is only for terminals" {
    record_lines
    run -0 env -u COLUMNS -u LINES LC_ALL=C heapprof report "$LOGS"
    [ "${#lines[@]}" -le 15 ]
    [ "$(wc -L <<<"$output")" -le 80 ]
    assert_contains "${lines[0]}" glibc
    [[ $output != *$'\e'* ]]
    run -0 heapprof report --color always "$LOGS"
    assert_contains "$output" $'\e[1m'
}

@test "rows can be grouped, sorted, cut and filtered" {
    record_lines
    assert_equal "$(report_query '.groups[] | select(.name == "worker") | .calls' --by thread)" 300
    assert_equal "$(report_query '.groups[0] | [.function, .calls]' --by function)" '["churn",1300]'
    assert_equal "$(report_query '[.groups[].calls]' --by stack --filter CHURN)" '[1000,300]'
    assert_equal "$(report_query '[.groups[].calls] | add' --by module)" "$(report_query .totals.calls)"
    assert_equal "$(line_figure $SOURCE CHURN calls --focus "$SOURCE:$(line_of $SOURCE WORKER)")" 300
    assert_equal "$(report_query '[.truncated, .lines[].bytes]' --sort peak --top 1)" '[true,1048576]'
    run -0 heapprof report --filter nowhere "$LOGS"
    assert_contains "$output" "No allocation passes the filter"
}

@test "a directory gives its newest run, and processes can be picked" {
    record_lines
    record_lines fork
    assert_equal "$(line_figure $SOURCE CHURN calls)" 1350
    assert_contains "$(report_query .warnings)" "newest of 2 runs"
    assert_equal "$(line_figure $SOURCE CHURN calls --all-runs)" 2650
    assert_equal "$(report_query .totals.calls --process "$(report_query '.processes[1].pid')")" 50
    run -1 heapprof report --process other "$LOGS"
    assert_contains "$output" "the logs hold: report_lines"
}

@test "a file that is no log is refused alone, and a warning among good logs" {
    record_lines
    echo 'plain text' >"$LOGS/notes.heapprof"
    run -1 heapprof report "$LOGS/notes.heapprof"
    assert_contains "$output" "notes.heapprof: not a heapprof log"
    assert_equal "$(report_query .complete)" false
    assert_equal "$(line_figure $SOURCE CHURN calls)" 1300
}

@test "bad options and empty ranges say what to change" {
    run -1 heapprof report "$BATS_TEST_TMPDIR"
    assert_contains "$output" "no logs"
    record_lines
    run -2 heapprof report --sort colour "$LOGS"
    assert_contains "$output" "--sort takes calls, bytes"
    run -2 heapprof report --from soon "$LOGS"
    assert_contains "$output" "'soon' is neither a time"
    run -1 heapprof report --from 1h "$LOGS"
    assert_contains "$output" "no process ran in that range"
}

@test "--last counts back from the end of the chosen processes, or from --to" {
    cd "$BATS_TEST_TMPDIR"
    # shellcheck disable=SC2016 # the inner shell expands it
    record sh -c '"$0" 100; sleep 0.5; "$0" 7; sleep 0.1' "$(compile steps.c)"
    local span='.range.to_ns - .range.from_ns' gap_ns
    gap_ns=$(report_query '[.processes[] | select(.name == "steps")] | .[1].end_ns - .[0].end_ns')
    assert_equal "$(line_figure steps.c COUNTED calls --process steps --last "$((gap_ns / 1000000 - 1))ms")" 7
    assert_equal "$(line_figure steps.c COUNTED calls --last 10m)" 107
    assert_equal "$(report_query "$span" --last 50ms) $(report_query "$span" --last 0.2 --to 0.5)" '50000000 200000000'
    heapprof report --json --top 0 --last 10m "$LOGS" >saved.json
    run -0 heapprof diff --last 600 saved.json "$LOGS"
    run -1 heapprof diff --last 1m saved.json "$LOGS"
    run -2 heapprof report --last 1m --from 1s "$LOGS"
    run -2 heapprof report --last lately "$LOGS"
}

@test "annotate puts figures beside the source" {
    record_lines
    run -0 heapprof annotate "$SOURCE" "$LOGS"
    assert_contains "$(grep CHURN <<<"$output")" "1,300  127 KiB"
    assert_contains "$(grep MAIN <<<"$output")" "(1,000"
    assert_contains "$output" "#include <stdlib.h>"
    run -1 heapprof annotate other.c "$LOGS"
    assert_contains "$output" "$SOURCE"
}
