#!/usr/bin/env bats
# heapprof top, in a real terminal.

load harness
load terminal

setup() {
    program=$(compile top_calls.c)
}

teardown() {
    terminal_stop
    [[ -z ${running:-} ]] || kill "$running" 2>/dev/null || true
}

# at MARK: prints the place of the marked line.
at() {
    echo "top_calls.c:$(line_of top_calls.c "$1 */") "
}

# browse [OPTION...]: opens the logs, recording the program first if there are none.
browse() {
    [[ -d $LOGS ]] || record "$program"
    terminal_start
    type_line "${SETTINGS:-} heapprof top $* logs"
    await_screen '\? help'
}

# start_program: leaves it waiting for letters on descriptor 4.
start_program() {
    mkfifo "$BATS_TEST_TMPDIR/commands"
    heapprof record -o "$LOGS" -- "$program" "$BATS_TEST_TMPDIR/commands" >/dev/null 2>&1 3>&- &
    running=$!
    exec 4<>"$BATS_TEST_TMPDIR/commands"
}

has_started() {
    [[ $(report_query .totals.calls 2>/dev/null) == 1002 ]]
}

# The shell would mend the terminal's modes by itself, so a script compares them before it can.
browse_and_compare_modes() {
    record "$program"
    cat >"$BATS_TEST_TMPDIR/script" <<'END'
trap : INT
before=$(stty -g)
sh -c 'echo $$ >pid; exec heapprof top logs'
echo "status $?"
[ "$before" = "$(stty -g)" ] && echo 'same modes'
END
    terminal_start
    type_line 'sh script'
    await_screen '\? help'
}

assert_restored() {
    await_screen "^status $1\$" '^same modes' '^ready> sh script'
    assert_equal "$(terminal display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
}

@test "without a terminal, top points to report" {
    record "$program"
    run -2 heapprof top "$LOGS"
    assert_contains "$output" "use 'heapprof report'"
}

@test "bad input and an unusable terminal give a message and no screen" {
    record "$program"
    terminal_start 120 24
    type_line 'heapprof top absent; echo "status $?"'
    await_screen 'absent: No such file' '^status 1'
    type_line 'TERM=dumb heapprof top logs; echo "status $?"'
    await_screen "TERM='dumb' names no full-screen terminal" '^status 2'
    run -2 heapprof top --sort lifetime "$LOGS"
    assert_contains "$output" "--sort takes calls, bytes, peak or live, not 'lifetime'"
}

@test "the list has inclusive and self figures, in the order and measure asked for" {
    browse --sort calls
    await_screen 'incl. calls +self calls' "1,000 +99% +1,000 +99% +\+ $(at CHURN) kept = malloc\(10\)" \
        "300 +30% +- +\+ $(at NESTED)" '^self: 1,000 calls, 9.8 KiB in all'
    await_screen "^$(heapprof report "$LOGS" | sed -n 4p | cut -c1-20)"
    press 2
    await_screen 'self bytes' '^self: 1 call, 1.0 MiB in all'
    press 1 i Down
    await_screen '^inclusive: 700 calls'
    press f
    await_screen "1,002 +100% +2 .* \+ main " "300 +30% +- +\+ descend "
}

@test "the verdict is on top, and the cursor starts on the line to blame and not the greatest" {
    record "$(compile scenarios/waste.c)" fragmentation-mixed >/dev/null
    local blamed
    blamed=waste.c:$(report_query '.diagnosis.findings[0].line')
    browse
    await_screen '^FRAGMENTATION ' "^  look at $blamed " 'self at peak'
    press Enter
    await_screen "% +- $blamed "
    [[ $(screen_text | grep -A1 'self at peak') != *"$blamed "* ]]
}

@test "callers and callees divide a line's figures, and recursion counts nothing twice" {
    browse --sort calls
    press Enter
    await_screen "700 +70% +\+ < $(at DIRECT)" "300 +30% +\+ < $(at LEVEL)"
    press Down Down Enter
    await_screen "200 +20% +\+ < $(at AGAIN)" "100 +10% +\+ < $(at NESTED)"
    press Down '>'
    await_screen 'with > callees' "200 +20% +- +- $(at AGAIN)" "100 +10% +\+ > $(at AGAIN)" "100 +10% +\+ > $(at LEVEL)"
    press C
    await_gone '> top_calls'
}

@test "library frames appear on request" {
    browse
    press / COPY Enter '>'
    await_screen 'It calls none of your code'
    press l
    await_screen '> _*strdup +in libc'
}

@test "a search narrows the list as it is typed, and Esc clears it" {
    browse
    press / big
    await_gone CHURN
    press Enter
    await_screen '/big: 1 of 7 lines' "$(at BIG)"
    press / zzz Enter
    await_screen 'Nothing matches'
    press Escape
    await_screen "$(at CHURN)"
}

@test "annotated source has figures in the margin, and leads back to a line's callers" {
    browse --sort calls
    press a
    await_screen "1,000 +99% +1,000 +99% +$(line_of top_calls.c CHURN) +kept = malloc" 'for \(int i = 0; i < count'
    press Tab
    await_screen '^inclusive: 200 calls'
    press / 'churn(700' Enter
    await_screen '^inclusive: 700 calls'
    press '>'
    await_screen "700 +70% +> $(at CHURN)"
}

@test "source that has gone is explained" {
    browse --source-map "$PROGRAMS=/nowhere"
    press a
    await_screen 'cannot be read.*--source-map'
}

@test "help fits 80 by 24, and the whole report is a key away" {
    browse
    press '?'
    await_screen '^Self is what' 'scroll sideways'
    press v
    await_screen 'calls +bytes +at peak +at exit'
    press q
    await_screen 'incl\. '
}

@test "it survives any window size, and uses a wide one" {
    browse --sort calls
    press Enter
    terminal resize-window -x 6 -y 2
    await_screen '^7 line$'
    press a
    await_screen '^\? help$'
    press '?'
    await_screen '^q back$'
    press q q
    await_screen '^7 line$'
    terminal resize-window -x 40 -y 8
    await_screen ' incl\. +self '
    terminal resize-window -x 150 -y 40
    await_screen 'self calls +bytes +at peak +at exit' "< $(at DIRECT)"
}

@test "wide characters are shown, or replaced where the locale lacks them" {
    browse
    press / 日本 Enter a
    await_screen '/\* 日本語 BIG'
    press q q
    await_gone BIG
    type_line 'LC_ALL=C heapprof top logs'
    press / BIG Enter a
    await_screen '/\* \?\?\? BIG' '^-{80}$'
}

@test "control characters in source do not reach the terminal" {
    sed $'s/CHURN/\033]2;taken\a/' "$PROGRAMS/top_calls.c" >"$BATS_TEST_TMPDIR/odd.c"
    program=$(compile "$BATS_TEST_TMPDIR/odd.c")
    browse --sort calls
    press a
    await_screen 'malloc\(10\); /\* \?\]2;taken\?'
    [[ $(terminal display -p '#{pane_title}') != taken ]]
}

@test "there is colour unless NO_COLOR is set" {
    browse
    assert_contains "$(styled_screen_text)" $'\e[36m'
    press q
    await_gone '\? help'
    type_line 'NO_COLOR=1 heapprof top logs'
    await_screen '\? help'
    run -1 grep -E $'\e\\[([0-9]+;)*3[0-7]m' <<<"$(styled_screen_text)"
}

@test "q restores the terminal" {
    browse_and_compare_modes
    press q
    assert_restored 0
}

@test "Ctrl-C restores the terminal" {
    browse_and_compare_modes
    press C-c
    assert_restored 130
}

@test "SIGTERM restores the terminal" {
    browse_and_compare_modes
    kill -TERM "$(<"$BATS_TEST_TMPDIR/pid")"
    assert_restored 143
}

@test "Ctrl-Z gives the terminal back, and fg takes it again" {
    browse --sort calls
    press C-z
    await_screen 'Stopped' '^ready>$'
    assert_equal "$(terminal display -p '#{alternate_on} #{cursor_flag}')" '0 1'
    type_line fg
    await_screen '\? help'
    press Down Up Enter
    await_screen "< $(at DIRECT)"
}

@test "it follows a running program, its forks and its new logs, and ends on the report's figures" {
    needs_mapped_log
    start_program
    await has_started
    browse --sort calls
    press Enter
    await_screen '^\[live\]' ' 1,002 allocations' "< $(at DIRECT)"
    echo -n afx >&4
    await_screen ' 4,054 allocations' "2,000 +49% +2,000 +49% +\+ $(at ASKED)" "50 +1% +\+ < $(at FORKED)" \
        "1,400 +35% +\+ < $(at DIRECT)"
    press p
    await_screen '^\[paused\]'
    echo -n aq >&4
    wait "$running"
    screen_matches ' 4,054 allocations'
    press p
    await_screen '^\[ended\]' ' 6,054 allocations'
    local followed
    # The profiler's share of a reading from outside is better known afterwards, so RSS can differ by a part of that.
    followed=$(screen_text | head -2)
    assert_equal "${followed%RSS [12].? MiB}" "$(LC_ALL=C.UTF-8 heapprof report "$LOGS" | sed '2{s/RSS [12].. MiB$//;q}')"
}

@test "a program that is joined late is dated from its start" {
    needs_mapped_log
    start_program
    await has_started
    # Enough to fill the thread's first buffers, so that the open one is younger than the process.
    printf 'a%.0s' {1..100} >&4
    browse
    await_screen ' 201,002 allocations'
    echo -n q >&4
    await_screen '^\[ended\]'
    assert_equal "$(screen_text | head -1)" "$(LC_ALL=C.UTF-8 heapprof report "$LOGS" | head -1)"
}

@test "holders are an outline that starts at the finding's, and leads to source and callers" {
    needs_x86_64
    heapprof record -o "$LOGS" -- "$(compile view/shop.c)"
    local receipt
    receipt=shop.c:$(line_of view/shop.c 'a receipt */')
    browse --by holder
    await_screen '29 MiB +6.% +10,000 +- static shop$' '10,000 +- \.receipts shop\.c' "5,000 +.*$receipt " \
        '- lost in a cycle$' '\(points back\)' '\+ lost$'
    press a
    await_screen 'Tab next figure' 'static APART void keep_receipt'
    press q Left Left
    await_screen '\+ \.receipts'
    await_gone "5,000 +.*$receipt "
    press Enter Down '<'
    await_screen "- $receipt " '< shop\.c:.*keep_receipt'
    press o
    await_screen 'retained +blocks +holder'
}

@test "without a scan, the holders say how to get one" {
    heapprof record --no-scan -o "$LOGS" -- true
    browse
    press o
    await_screen 'are unknown: there was no scan'
    press Enter a '<' q
    await_screen 'q quit'
}
