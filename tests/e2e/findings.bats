#!/usr/bin/env bats
# What a finding is named by, growth against work, bloat, and the heaps of runtimes.

load harness
load scenarios

CALLERS=scenarios/callers.c

# The verdict, and each leak's line and first caller.
leaks() {
    report_query '.diagnosis | [.verdict, (.findings[] | select(.kind == "leak") | [.line, .callers[0].line])]'
}

at() {
    echo "[$(line_of $CALLERS MAKE),$(line_of $CALLERS "/* $1")]"
}

@test "a leak behind a shared constructor names the caller that grows, not the one that holds most" {
    record_scenario callers.c 1
    assert_equal "$(leaks)" "[\"leak\",$(at FIRST)]"
    assert_contains "$(heapprof report "$LOGS")" "reached from callers.c:$(line_of $CALLERS '/* FIRST')"
}

@test "two leaks behind one line are two findings" {
    record_scenario callers.c 12
    assert_equal "$(leaks)" "[\"leak\",$(at FIRST),$(at SECOND)]"
    assert_near "$(report_query '.diagnosis.findings[1].bytes')" 12000000 15
}

# assert_named MODE KIND LINE CALLER: the first finding, by the marks of its line and its first caller.
assert_named() {
    record_scenario callers.c "$1"
    assert_equal "$(report_query '.diagnosis.findings[0] | [.kind, .line, .callers[0].line]')" \
        "[\"$2\",$(line_of $CALLERS "/* $3 "),$(line_of $CALLERS "/* $4 ")]"
}

@test "free space, churn and mappings name the guilty caller, not the one that holds most" {
    assert_named f fragmentation MAKE KEY
    assert_named r retention MAKE ROW
    assert_named c churn MAKE CHURN
    assert_named m non-heap MAP SEGMENT
}

@test "the debug information that Rust loads for a backtrace is no finding" {
    RUST_BACKTRACE=1 run -101 record "$(compile scenarios/backtrace.rs)"
    assert_contains "$output" 'backtrace::main'
    assert_equal "$(report_query '.diagnosis | [.verdict, .findings]')" '["healthy",[]]'
    # How much is loaded depends on the debug information that is installed.
    (($(report_query .totals.peak_bytes) < 12 * MIB)) || assert_contains "$(report_query .diagnosis.summary)" backtrace
}

@test "growth from ever new stacks is no leak, and hides none" {
    record_scenario callers.c n
    assert_equal "$(leaks)" '["healthy"]'
    assert_contains "$(report_query .diagnosis.summary)" 'new code'
    record_scenario callers.c n1
    assert_equal "$(report_query .diagnosis.verdict)" leak
}

@test "an idle end does not turn a leak into a plateau" {
    heapprof record -q -o "$LOGS" -- "$(compile scenarios/callers.c)" 1i
    assert_equal "$(leaks)" "[\"leak\",$(at FIRST)]"
}

@test "a load that the kernel holds up is no leak, on any thread, and the same growth between sleeps is one" {
    local program verdicts=()
    program=$(compile scenarios/held_up.c)
    heapprof record -q -o "$LOGS.0" -- "$program" held &
    heapprof record -q -o "$LOGS.1" -- "$program" held thread &
    heapprof record -q -o "$LOGS.2" -- "$program" asleep thread
    wait
    for i in 0 1 2; do
        verdicts+=("$(LOGS=$LOGS.$i report_query .diagnosis.verdict)")
    done
    assert_equal "${verdicts[*]}" 'healthy healthy leak'
}

@test "padding is bloat, and one block for all saves what it says" {
    check_scenario waste.c bloat-padding
    assert_equal "$(report_query '.diagnosis.findings[0].mechanism')" padding
    assert_near "$(report_query '.diagnosis.findings[0].bytes')" \
        $(($("$(compile scenarios/waste.c)" bloat-padding) - $(FIX=1 "$(compile scenarios/waste.c)" bloat-padding))) 10
}

@test "a Python heap is a leak if it keeps growing, and no fault if it holds steady" {
    local script='
import os, sys, time
kept = [bytes(400) for i in range(60000)]
for step in range(100):
    batch = [str(i) * 80 for i in range(1000, 2200)]
    if sys.argv[1] == "grow":
        kept.append(batch)
    time.sleep(0.01)
os._exit(0)
'
    heapprof record -q -o "$LOGS" -- python3 -c "$script" grow
    assert_equal "$(report_query '.diagnosis | [.verdict, .findings[0].mechanism]')" '["leak","runtime-heap"]'
    assert_contains "$(report_query '.diagnosis.findings[0].advice')" PYTHONMALLOC
    rm -r "$LOGS"
    heapprof record -q -o "$LOGS" -- python3 -c "$script" steady
    heapprof check --forbid leak,non-heap "$LOGS"
}
