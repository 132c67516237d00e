#!/usr/bin/env bats
# `heapprof check`: budgets, growth, leaks, suppressions, verdicts and logs that prove nothing.

load harness

# The program makes 1,000 calls by default; its argument is 93 less than that count.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ln -s "$(compile gate/orders.c)" orders
    LOGS=base record ./orders >/dev/null
    heapprof report --json --top 0 base >base.json
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

# failures OPTION...: prints each failed rule's name, figure and first line.
failures() {
    heapprof check --json "$@" | jq -c '[.checks[] | select(.passed | not) | [.rule, .figure, .lines[0].line]]'
}

@test "a deterministic program passes a 0% gate against itself, time after time" {
    for _ in {1..10}; do
        record ./orders >/dev/null
        heapprof check --baseline base.json --max-growth 0% "$LOGS"
    done
}

@test "11% more calls fails a 10% gate and names the line; 10% more passes" {
    LOGS=more11 record ./orders 1017 >/dev/null
    run -3 heapprof check --baseline base.json --max-growth 10 more11
    assert_contains "$output" $'FAIL  calls 1,110, +11% from 1,000; may grow 10%, to 1,100\n      +110  orders.c:13  kept = malloc(100);'
    assert_equal "$(failures --baseline base --max-growth 10% more11)" '[["growth","calls",13]]'
    LOGS=more10 record ./orders 1007 >/dev/null
    run -0 heapprof check --baseline base.json --max-growth 10% more10
    assert_equal "$(failures --baseline base.json more10)" '[["growth","calls",13],["growth","bytes",13]]'
}

@test "each budget passes at its figure and fails just below it" {
    local option field value
    for pair in calls:calls bytes:bytes peak:peak_bytes rss:peak_rss_bytes; do
        option=--max-${pair%:*} field=${pair#*:}
        value=$(jq ".totals.$field" base.json)
        run -0 heapprof check "$option" "$value" base
        run -3 heapprof check --json "$option" $((value - 1)) base
        assert_equal "$(jq -r '.checks[1] | "\(.figure) \(.value) \(.lines | length > 0)"' <<<"$output")" "$field $value true"
    done
    assert_equal "$(failures --max-calls 1k --max-peak 64KiB base)" '[["budget","peak_bytes",43]]'
    run -3 heapprof check --markdown --max-calls 999 base
    assert_contains "$output" "**FAIL:** calls 1,000, over the budget of 999"
    assert_contains "$output" "| 907 | \`orders.c:13\` |"
}

@test "--per holds calls and bytes against a budget for each iteration, without rounding" {
    run -0 heapprof check --max-calls 2.5 --per 400 base
    assert_contains "$output" 'calls 2.5 per iteration (1,000 in 400), within the budget of 2.5'
    run -3 heapprof check --per 400 --max-calls 2.4999 base
    assert_contains "$output" $'calls 2.5 per iteration (1,000 in 400), over the budget of 2.4999\n        2.27  orders.c:13'
    run -3 heapprof check --per 999 --max-calls 1 base
    assert_contains "$output" 'calls 1.001 per iteration'
    run -0 heapprof check --per 1k --max-calls 1 --max-bytes 1KiB base
    assert_equal "$(failures --per 10 --max-calls 1k --max-bytes 1KiB --max-peak 64KiB base | jq -c 'map(.[1])')" '["bytes","peak_bytes"]'
    run -3 heapprof check --json --per 8 --max-calls 100 base
    assert_equal "$(jq -c '.checks[1] | [.per, .value, .limit, .lines[0].amount] | map(. + 0)' <<<"$output")" '[8,125,100,113.375]'
    assert_equal "$(heapprof check --per 8 --format bencher base | jq -c '.orders | [."heap-calls", ."heap-peak-bytes" | .value + 0]')" \
        "[125,$(jq .totals.peak_bytes base.json)]"
    for wrong in '--per 0' '--per 1.5' '--max-calls 2.5' '--per 10 --max-calls 2.500'; do
        # shellcheck disable=SC2086 # the words are options
        run -2 heapprof check $wrong base
    done
}

@test "with a filter, a budget holds for the allocations that pass it" {
    run -0 heapprof check --focus twins --max-calls 90 base
    run -3 heapprof check --focus twins --max-calls 89 base
    run -1 heapprof check --focus twins --baseline base.json base
    assert_contains "$output" "base.json was saved with no filter"
}

@test "--no-leaks names an own line, and passes over stdout's buffer unless told not to" {
    run -3 heapprof check --no-leaks base
    assert_contains "$output" $'leaks: 777 B in 1 block still live at exit\n      777 B in 1  orders.c:35'
    assert_equal "$(failures --no-leaks --no-default-suppressions base)" '[["leaks","live_at_exit_bytes",40]]'
}

@test "programs that only use their runtime have no leaks" {
    for source in gate/runtime.c gate/runtime.rs; do
        record "$(compile $source)" </dev/null >/dev/null
        heapprof check --no-leaks "$LOGS"
        run -3 heapprof check --no-leaks --no-default-suppressions "$LOGS"
    done
}

@test "a suppression matches a function, a caller, a file or a module" {
    for pattern in load_settings '^load*ings$' '^main$' gate/orders.c '/orders$'; do
        run -0 heapprof check --no-leaks --suppressions <(echo "leak:$pattern") base
    done
    run -3 heapprof check --no-leaks --suppressions <(echo 'leak:^settings') base
}

@test "suppression files work as editors save them, and unused ones are listed by check and report" {
    printf '\xef\xbb\xbf# caf\xe9\r\n\r\n \tleak: load_settings  # kept\r\nleak:gone_since \r\n' >windows.supp
    { printf '\xff\xfe' && printf '#\r\n\r\nleak:load_settings\r\nleak:gone_since' | iconv -t UTF-16LE; } >wide.supp
    for file in windows.supp wide.supp; do
        for command in 'check --no-leaks' report; do
            # shellcheck disable=SC2086
            run -0 heapprof $command --suppressions $file base
            assert_contains "$output" "unused suppression at $file:4: leak:gone_since"
            assert_contains "$output" "suppressions hide 777 B in 1 live block"
        done
    done
}

@test "a report takes suppressed blocks out of every live figure, and out of no other" {
    echo leak:load_settings >one.supp
    local left
    left=$(($(jq .totals.live_at_exit_bytes base.json) - 777))
    for group in function stack thread module; do
        assert_equal "$(LOGS=base report_query '[.totals, .processes[0] | .live_at_exit_bytes] +
            [.lines, .groups | map(.live_at_exit_bytes) | add] + [.totals.calls, .suppressions[0].bytes]' \
            --by $group --suppressions one.supp)" "[$left,$left,$left,$left,1000,777]"
    done
}

@test "a malformed suppression file is refused with its line number" {
    for line in load_settings leak: race:foo '{'; do
        printf '# fine\r\nleak:fine\r\n%s\r\n' "$line" >bad.supp
        run -1 heapprof check --no-leaks --suppressions bad.supp base
        assert_contains "$output" "bad.supp:3: '$line' is not a suppression; write leak:PATTERN"
    done
    run -1 heapprof report --suppressions missing.supp base
}

@test "a log that is cut, crashed or empty fails, and is no baseline, unless that is allowed" {
    needs_mapped_log
    LOGS=short record ./orders >/dev/null
    truncate -s -20 short/*
    ulimit -c 0
    LOGS=crashed run record ./orders 5 abort
    echo 'int main(void) { return 0; }' | gcc -x c - -o nothing
    LOGS=empty record ./nothing
    for case in 'short:is incomplete' 'crashed:was killed or crashed' 'empty:holds no allocation'; do
        run -3 heapprof check --max-calls 1M "${case%:*}"
        assert_contains "$output" "FAIL  the run ${case#*:}"
        run -0 heapprof check --allow-incomplete --max-calls 1M "${case%:*}"
        assert_contains "$output" "note: ${case%:*} ${case#*:}"
        heapprof report --json --top 0 "${case%:*}" >doubtful.json
        run -1 heapprof check --baseline doubtful.json base
        assert_contains "$output" "doubtful.json: the baseline's run ${case#*:}"
    done
}

@test "a sampled log is marked as an estimate, and cannot show that nothing leaks" {
    HEAPPROF_SAMPLE=1K record ./orders >/dev/null
    run -0 heapprof check --baseline base.json --max-growth 1000 "$LOGS"
    assert_contains "$output" "sampled"
    run -3 heapprof check --no-leaks --suppressions <(echo 'leak:*') "$LOGS"
    assert_contains "$output" "FAIL  the run was sampled"
}

@test "a forbidden verdict fails and names its line, and diff shows the verdict change" {
    LOGS=leaky record "$(compile gate/history.c)"
    LOGS=fixed record "$(compile gate/history.c)" free
    run -3 heapprof check --forbid Fragmentation,leak leaky
    assert_contains "$output" "ok    no fragmentation; the verdict is leak"
    assert_contains "$output" "FAIL  the verdict is leak, which is forbidden"
    assert_equal "$(failures --forbid leak leaky)" "[[\"verdict\",null,$(line_of gate/history.c RECORD)]]"
    run -0 heapprof check --forbid leak --forbid non_heap fixed
    heapprof report --json --top 0 leaky >leaky.json
    run -0 heapprof diff leaky.json base
    [[ $output =~ verdict\ +leak\ +healthy ]]
}

@test "what a system library allocates before main is no leak, and does not make it the user's code" {
    local flags
    read -ra flags < <(pkg-config --cflags --libs glib-2.0)
    printf '#include <glib.h>\nint main(void) { g_free(g_strdup_printf("%%d", 1)); }\n' >"$PWD/glib.c"
    record "$(compile "$PWD/glib.c" "${flags[@]}")"
    assert_equal "$(report_query '[.lines[] | select(.code == "own") | .line]')" '[2]'
    heapprof check --no-leaks "$LOGS"
}

@test "Bencher Metric Format has a value for each total, alone on standard output" {
    run -3 --separate-stderr heapprof check --format bencher --max-calls 1 base
    assert_equal "$(jq -c . <<<"$output")" "$(jq -c '.totals | {orders: {"heap-calls": .calls, "heap-bytes": .bytes,
        "heap-peak-bytes": .peak_bytes, "heap-live-at-exit-bytes": .live_at_exit_bytes,
        "peak-rss-bytes": .peak_rss_bytes} | map_values({value: .})}' base.json)"
    assert_contains "${stderr:?}" "FAIL  calls 1,000"
    assert_equal "$(heapprof check --format bencher --benchmark 'my "app"' base | jq -r 'keys[]')" 'my "app"'
}

@test "bad usage exits with 2" {
    for words in '--max-growth 5' '--baseline base.json --max-growth 2,5' '--max-calls lots' '--max-peak -1' '--format xml' '--forbid healthy'; do
        # shellcheck disable=SC2086
        run -2 heapprof check $words base
        assert_contains "$output" "see 'heapprof check --help'"
    done
}

@test "a comma that could mark thousands or a fraction is refused, with the reason" {
    run -2 heapprof check --max-peak '1,500 GB' base
    assert_contains "$output" "a comma can mark thousands or a fraction"
    run -2 heapprof check --baseline base.json --max-growth 2,500% base
    assert_contains "$output" "a comma can mark thousands or a fraction"
    run -2 heapprof record --max-size 1,500GB -- true
    assert_contains "$output" "a comma can mark thousands or a fraction"
}

@test "a filter fails if its text is nowhere in the program, and passes if it names code that allocates nothing" {
    cd "$BATS_TEST_TMPDIR"
    echo 'static int inner_sum(int n) { return n * 3; } int quiet(int n) { return inner_sum(n); }' >quiet.c
    cat >main.cpp <<'END'
extern "C" int quiet(int);
namespace shop { struct Till { int add_up(int n) { return n + 1; } }; }
int *volatile block = new int;
int main(int argc, char **) { return shop::Till().add_up(quiet(argc)) != 4; }
END
    cc -O2 -g -shared -fPIC -o libquiet.so quiet.c
    c++ -O2 -g -o main main.cpp -L. -lquiet -Wl,-rpath,"$PWD"
    record ./main
    local option text
    for option in --filter --focus; do
        for text in quiet inner_sum shop::Till::add_up quiet.c:1; do
            run -0 heapprof check "$option" "$text" --max-calls 0 "$LOGS"
            assert_contains "$(tr -s ' \n' ' ' <<<"$output")" "note: no allocation passes the filters"
        done
        for text in inner_snm shop::Desk::add_up loud.c:1; do
            run -1 heapprof check "$option" "$text" --max-calls 0 "$LOGS"
            assert_contains "$output" "'$text'"
        done
    done
}

@test "a process's name cannot become markup in Markdown" {
    cp "$(compile gate/workers.c)" "$BATS_TEST_TMPDIR/<b>*x*"
    record "$BATS_TEST_TMPDIR/<b>*x*" idle
    run -3 heapprof check --markdown --max-rss 1 --no-lost "$LOGS"
    assert_contains "$(grep 'in <b>' <<<"$output")" '**FAIL:** `peak RSS '
    assert_contains "$output" '**FAIL:** `what <b>*x* (pid '
}

@test "a baseline of another program is noted" {
    record "$(compile gate/workers.c)" idle
    run -0 heapprof check --json --baseline base.json --max-growth 1000% "$LOGS"
    assert_contains "$(jq -c .notes <<<"$output")" 'may be of another program'
    rm -r "$LOGS"
    record ./orders >/dev/null
    [[ $(heapprof check --baseline base.json "$LOGS") != *another* ]]
}
