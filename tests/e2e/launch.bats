#!/usr/bin/env bats
# `heapprof record` and `heapprof run`.

load harness

setup() {
    scatter=$(compile scatter.c)
    stderr=
    cd "$BATS_TEST_TMPDIR" || return
}

@test "record leaves the program's input and output alone, and says how to read the log" {
    run -0 --separate-stderr heapprof record -o "my logs" -- cat <<<"hello"
    assert_equal "$output" hello
    assert_equal "$(wc -l <<<"$stderr")" 1
    run -0 sh -c "${stderr##*to read: }"
}

@test "logs go to -o, or else HEAPPROF_DIR, or else the current directory" {
    HEAPPROF_DIR=unused heapprof record -o by/option "$scatter"
    HEAPPROF_DIR=by-variable heapprof record "$scatter"
    mkdir here
    (cd here && heapprof record "$scatter")
    assert_equal "$(count_logs by/option) $(count_logs by-variable) $(count_logs here) $(count_logs .)" "1 1 1 3"
}

@test "options after the program's name are the program's" {
    run -0 heapprof record -q printf '%s,' -o --help -- x
    assert_equal "$output" "-o,--help,--,x,"
}

@test "the program inherits our descriptors, signal mask and ignored signals, and no others" {
    probe=(sh -c 'ls /proc/self/fd; exec grep -E "^Sig(Blk|Ign)" /proc/self/status')
    odd=(env --ignore-signal=HUP --block-signal=USR2)
    assert_equal "$("${odd[@]}" heapprof record -q -- "${probe[@]}")" "$("${odd[@]}" "${probe[@]}")"
    run -42 env --ignore-signal=CHLD heapprof record -- sh -c 'exit 42'
}

@test "run reports on its own run, takes the report's options, and passes on the status" {
    heapprof record -o logs "$scatter" 9
    run -5 --separate-stderr heapprof run --json -o logs --top 1 --sort calls -- sh -c "'$scatter' 5000 >&2; exit 5"
    assert_equal "$(jq -c '[.lines[] | [.line, .calls]]' <<<"$output")" "[[$(line_of scatter.c COUNTED),5000]]"
}

@test "a bad option is refused before the program starts" {
    run -2 heapprof run --sort nonsense -- touch started
    run -2 heapprof record --max-size lots -- touch started
    run -2 heapprof record
    assert_contains "$output" "name the program"
    [[ ! -e started ]]
}

@test "a directory that cannot hold logs is refused before the program starts" {
    touch file
    run -1 heapprof record -o file/logs -- touch started
    assert_contains "$output" "file/logs: cannot write logs there"
    [[ ! -e started ]]
}

@test "--max-size limits the log" {
    heapprof record -o logs --max-size 4m "$scatter" 2000000
    assert_equal "$(report_query .complete)" false
}

@test "a program's death by a signal is passed on as one" {
    run -0 perl -e 'system @ARGV; print $? & 127' heapprof record -q -- sh -c 'kill -TERM $$'
    assert_equal "$output" 15
}

@test "a signal sent to heapprof reaches the program" {
    heapprof record -q -- "$(compile await_signal.c)" ready >said 3>&- &
    await test -e ready
    kill -USR1 $!
    wait $! || status=$?
    assert_equal "$status: $(<said)" "7: 1 of signal $(kill -l USR1)"
}

@test "Ctrl-C reaches the program once, and the report still comes" {
    program=$(compile await_signal.c)
    press_ctrl_c() {
        await test -e ready
        printf '\003'
        await test -e ended
    }
    press_ctrl_c | {
        SHELL=/bin/sh script -qec "exec heapprof run -- '$program' ready" /dev/null >screen || echo $? >status
        touch ended
    }
    assert_equal "$(<status)" 7
    assert_contains "$(<screen)" "1 of signal 2"
    assert_contains "$(<screen)" "await_signal.c:$(line_of await_signal.c COUNTED)"
}

@test "a program that grows without a call and is killed gets its true peak, in a trimmed log" {
    run -137 heapprof record -o logs -- "$(compile quiet_growth.c)"
    peak_mib=$(($(report_query .totals.peak_rss_bytes) >> 20))
    ((peak_mib >= 95 && peak_mib <= 104))
    (($(stat -c %s logs/*.heapprof) < 1 << 20))
}

@test "a small program is not given the peak of its launcher, its child or its former self" {
    growth=$(compile quiet_growth.c)
    run -137 heapprof record -o logs -- sh -c "'$growth'; exec sh -c 'kill -KILL \$\$'"
    rm logs/quiet_growth.*
    (($(report_query .totals.peak_rss_bytes) < 8 << 20))
}

@test "an existing LD_PRELOAD is kept, after ours" {
    export ASAN_OPTIONS=verify_asan_link_order=0
    run -0 env LD_PRELOAD="libm.so.6 libdl.so.2" heapprof record -q -- printenv LD_PRELOAD
    [[ $output == /*/libheapprof.so:libm.so.6:libdl.so.2 ]]
}

@test "an installation works after a move to a path with a space and a colon" {
    make -s -C "$BUILD_DIR" install-exec DESTDIR="$PWD/moved" >/dev/null
    mv moved "my tools: new"
    command=$(find "$PWD/my tools: new" -type f -name heapprof)
    run -0 --separate-stderr "$command" record -q -o logs -- sh -c "'$scatter' 500 >/dev/null; readlink \$LD_PRELOAD"
    assert_equal "$stderr" ""
    assert_contains "$output" "my tools: new"
    assert_equal "$(line_figure scatter.c COUNTED calls)" 500
}

@test "a script and a parallel make are followed" {
    printf 'all: 100 20 3\n100 20 3:\n\t"%s" $@\n' "$scatter" >Makefile
    printf '#!/bin/sh\nmake -j2\n' >build.sh
    chmod +x build.sh
    heapprof record -o logs ./build.sh
    assert_equal "$(line_figure scatter.c COUNTED calls)" 123
}

@test "record does not wait for a daemon, whose log goes on" {
    needs_mapped_log
    run -0 heapprof record -o logs -- sh -c \
        "'$(compile await_signal.c)' ready >/dev/null 2>&1 3>&- & echo \$! >pid; until [ -e ready ]; do sleep 0.01; done"
    kill "$(<pid)"
    assert_contains "$output" "1 still being written"
    assert_equal "$(line_figure await_signal.c COUNTED bytes)" 4321
}

@test "a program that cannot start is named, with a shell's status" {
    run -127 heapprof run -- no-such-program
    assert_contains "$output" "no-such-program: program not found"
    cp "$scatter" app
    run -127 heapprof run -- app
    assert_contains "$output" "did you mean ./app?"
    chmod -x app
    run -126 heapprof run -- ./app
    assert_contains "$output" "./app: not executable"
    printf '#!/no/such/shell\n' >script
    chmod +x script
    run -127 heapprof run -- ./script
    assert_contains "$output" "its interpreter /no/such/shell is missing"
}

@test "a static program runs, and is said to be static" {
    run -1 heapprof run -- "$(compile scatter.c -static)" 5
    assert_contains "$output" "made 5 calls"
    assert_contains "$output" "scatter is statically linked"
}

@test "a setuid program is said to be setuid" {
    ((EUID == 0)) || skip "needs root"
    [[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "this file system ignores setuid"
    install -o 65534 -m 4755 "$scatter" app
    run heapprof record -- ./app
    assert_contains "$output" "./app is setuid"
}

@test "the folder made for a program that gives up root is removed if it stays empty" {
    ((EUID == 0)) || skip "needs root"
    heapprof record -o logs -- "$(compile targets/drop_privileges.c)"
    assert_equal "$(find logs -mindepth 1 -type d)" ""
}
