#!/usr/bin/env bats
# Runs of several processes: a verdict for each, the worst first, and gates that hold for all.

load harness
load scenarios

SOURCE=gate/workers.c

# workers ROLE...: records a parent with one worker for each role.
workers() {
    record "$(compile $SOURCE)" "$@"
}

screen() {
    env -u COLUMNS -u LINES heapprof report "$LOGS" | tr -s ' \n' ' '
}

@test "a small worker's leak leads beside a large steady one, and peaks are the highest of any" {
    workers mapped leak
    assert_equal "$(report_query '[.processes[] | [.verdict, .lead]]')" \
        '[["healthy",false],["healthy",false],["leak",true]]'
    assert_equal "$(report_query '[.diagnosis.findings[].pid] == [.processes[2].pid]')" true
    assert_equal "$(report_query '.totals.peak_bytes == .processes[2].peak_bytes and
        .totals.peak_rss_bytes == .processes[1].peak_rss_bytes')" true
    assert_equal "$(line_figure $SOURCE LEAK peak_bytes)" $((400 * 50000))
    run -3 heapprof check --forbid leak "$LOGS"
    run -3 heapprof check --max-peak 10M "$LOGS"
    assert_contains "$output" "pid $(report_query '.processes[2].pid')"
    run -3 heapprof check --max-peak 10M --filter LEAK "$LOGS"
    heapprof check --max-peak 30M --forbid fragmentation "$LOGS"
}

@test "where more is live than the peak, the header says why" {
    workers leak leak
    assert_equal "$(report_query '.totals | .live_at_exit_bytes > .peak_bytes')" true
    assert_contains "$(screen)" "The peaks are one process's; what is live is the sum of all."
}

@test "a budget on some lines holds in a process that has not the highest peak" {
    workers table leak
    assert_equal "$(line_figure $SOURCE LEAK peak_bytes)" 0
    run -3 heapprof check --max-peak 10M --filter LEAK "$LOGS"
}

@test "like findings are one, and like workers are grouped without the odd ones" {
    workers idle idle idle idle idle leak leak table killed
    assert_equal "$(report_query '[.diagnosis.findings[] | [.kind, .process_count]]')" '[["leak",2]]'
    assert_near "$(report_query '.diagnosis.findings[0].bytes')" $((2 * 400 * 50000)) 20
    local text
    text=$(screen)
    assert_contains "$text" 'leak workers, 2 processes'
    assert_contains "$text" 'healthy workers, 6 processes'
    assert_contains "$text" "healthy workers $(report_query '.processes[-2].pid'), forked"
    assert_contains "$text" "(pid $(report_query '.processes[-1].pid')) was killed by SIGKILL"
}

@test "a killed child is named by a gate that passes" {
    workers table killed
    run -0 heapprof check --allow-incomplete --max-peak 1G "$LOGS"
    assert_contains "$(tr -s ' \n' ' ' <<<"$output")" 'was killed by SIGKILL'
}

@test "an unrecorded child is named, is held to --max-rss, and is never called healthy" {
    record sh -c "env -i '$(compile $SOURCE)' table; true"
    assert_equal "$(report_query .diagnosis.verdict)" unknown
    run -0 heapprof check --max-peak 10M "$LOGS"
    assert_contains "$output" workers
    run -3 heapprof check --max-rss 20M "$LOGS"
    run -3 heapprof check --forbid leak "$LOGS"
    heapprof check --max-rss 200M "$LOGS"
}

@test "a launcher is not judged in the place of the program that it became" {
    record env -i "$(compile $SOURCE)" idle
    assert_equal "$(report_query .diagnosis.verdict)" unknown
    assert_contains "$(report_query .diagnosis.summary)" 'became'
    run -3 heapprof check --forbid leak "$LOGS"
}

@test "a process is named as it was started" {
    ln -s "$(compile $SOURCE)" "$BATS_TEST_TMPDIR/server"
    record "$BATS_TEST_TMPDIR/server"
    assert_equal "$(report_query '.processes[0] | [.name, (.executable | endswith("/workers"))]')" '["server",true]'
}

@test "a log that was cut is not healthy, and its process is not called killed" {
    HEAPPROF_MAX_SIZE=256K workers churn
    assert_equal "$(report_query '[.complete, .processes[0].verdict]')" '[false,"unknown"]'
    [[ $(screen) != *killed* ]]
}

@test "a baseline with no verdict for each process is compared by the peak of the largest process" {
    workers mapped leak
    heapprof report --json --top 0 "$LOGS" |
        jq '.totals.peak_bytes = .processes[1].peak_bytes | del(.processes[].verdict)' >"$BATS_TEST_TMPDIR/old.json"
    heapprof check --baseline "$BATS_TEST_TMPDIR/old.json" --max-growth 0% "$LOGS"
    run -3 heapprof check --baseline "$BATS_TEST_TMPDIR/old.json" --max-peak 10M "$LOGS"
}

@test "the peak has its own account and line" {
    workers burst
    assert_equal "$(report_query .diagnosis.peak.line)" "$(line_of $SOURCE BURST)"
    assert_near "$(report_query .diagnosis.peak.parts.live_bytes)" $((40 << 20)) 5
    assert_equal "$(report_query '.diagnosis.peak | .rss_bytes == ([.parts[]] | add)')" true
    assert_contains "$(screen)" "most held by workers.c:$(line_of $SOURCE BURST)"
}
