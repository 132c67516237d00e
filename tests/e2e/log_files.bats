#!/usr/bin/env bats
# Where logs go under a plain LD_PRELOAD, who can read them, and what happens when they cannot grow.

load harness

CALLS=2000000

setup() {
    scatter=$(compile scatter.c)
    stderr=
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    [[ -z ${public:-} ]] || rm -rf "$public"
}

preloaded() {
    LD_PRELOAD=$LIBRARY HEAPPROF_DIR=$LOGS "$@"
}

# Another user cannot reach the test's own folders, and perhaps not the build either.
make_public_copies() {
    public=$(mktemp -d /tmp/heapprof-test.XXXXXX)
    chmod 755 "$public"
    install -m 755 "$LIBRARY" "$scatter" "$public"
    LIBRARY=$public/libheapprof.so scatter=$public/scatter LOGS=$public/logs
}

assert_ran_on_with_one_warning() {
    assert_equal "$output" "made $CALLS calls"
    assert_equal "$(grep -v 'heapprof report' <<<"$stderr" | grep -c '^heapprof: ')" 1
}

assert_log_stops_early() {
    assert_equal "$(report_query .complete)" false
    calls=$(line_figure scatter.c COUNTED calls)
    ((calls > 0 && calls < CALLS))
}

@test "one closing line names the log, and its command reads it" {
    run -0 --separate-stderr env LD_PRELOAD="$LIBRARY" "$scatter" 500
    assert_equal "$output" "made 500 calls"
    assert_equal "$(wc -l <<<"$stderr")" 1
    assert_contains "$stderr" "$(echo scatter.*.heapprof)"
    run -0 sh -c "heapprof report${stderr##*heapprof report}"
    assert_contains "$output" "scatter.c:$(line_of scatter.c COUNTED)"
}

@test "only the first process of a run prints a closing line" {
    run -0 --separate-stderr preloaded bash -c "'$scatter' 5; '$scatter' 6; true"
    assert_equal "$(grep -c heapprof <<<"$stderr")" 1
    assert_equal "$(line_figure scatter.c COUNTED calls)" 11
}

@test "the closing line stays out of a file that replaced standard error" {
    preloaded bash -c 'exec 2>own-errors; echo mine >&2' 2>/dev/null
    assert_equal "$(<own-errors)" mine
}

@test "a finished log is trimmed, and private whatever the umask" {
    umask 0
    record "$scatter" 500
    assert_equal "$(stat -c %a "$LOGS"/*.heapprof)" 600
    (($(stat -c %s "$LOGS"/*.heapprof) < 100000))
}

@test "a file that has the log's name is not overwritten" {
    mkdir "$LOGS"
    bash -c 'echo precious >"$1/scatter.$$.heapprof"; LD_PRELOAD=$2 HEAPPROF_DIR=$1 exec "$3" 500' \
        _ "$LOGS" "$LIBRARY" "$scatter"
    taken=$(grep -lx precious "$LOGS"/*)
    assert_equal "$(<"$taken")" precious
    rm "$taken"
    assert_equal "$(line_figure scatter.c COUNTED calls)" 500
}

@test "a link that has the log's name is not followed" {
    mkdir "$LOGS"
    echo precious >existing
    bash -c 'ln -s ../existing "$1/scatter.$$.heapprof"; ln -s ../absent "$1/scatter.$$.1.heapprof"
        LD_PRELOAD=$2 HEAPPROF_DIR=$1 exec "$3" 500' _ "$LOGS" "$LIBRARY" "$scatter"
    assert_equal "$(<existing)" precious
    [[ ! -e absent ]]
    find "$LOGS" -type l -delete
    assert_equal "$(line_figure scatter.c COUNTED calls)" 500
}

@test "a program run after a change of directory logs where the run started" {
    mkdir elsewhere
    LD_PRELOAD=$LIBRARY HEAPPROF_DIR=logs bash -c "cd elsewhere && exec '$scatter' 500"
    assert_equal "$(ls -A elsewhere)" ""
    assert_equal "$(line_figure scatter.c COUNTED calls)" 500
}

@test "a program run after giving up root is still recorded" {
    ((EUID == 0)) || skip "needs root"
    make_public_copies
    run -0 record "$(compile become_nobody.c)" "$scatter" 500
    assert_equal "$output" "made 500 calls"
    assert_equal "$(line_figure scatter.c COUNTED calls)" 500
    assert_equal "$(report_query .complete)" true
}

@test "HEAPPROF_MAX_SIZE stops the log, not the program" {
    HEAPPROF_MAX_SIZE='4 MiB' run -0 --separate-stderr preloaded "$scatter" $CALLS
    assert_ran_on_with_one_warning
    assert_contains "$stderr" HEAPPROF_MAX_SIZE
    (($(stat -c %s "$LOGS"/*.heapprof) <= 4 << 20))
    assert_log_stops_early
}

@test "a file size limit stops the log, not the program" {
    run -0 --separate-stderr preloaded prlimit --fsize=$((4 << 20)) "$scatter" $CALLS
    assert_ran_on_with_one_warning
    assert_log_stops_early
}

@test "a full disk stops the log, not the program" {
    mkdir small
    unshare -rm mount -t tmpfs none small || skip "cannot mount here"
    # shellcheck disable=SC2016 # the inner shell expands them
    run -0 --separate-stderr unshare -rm sh -c 'mount -t tmpfs -o size=4m none small &&
        LD_PRELOAD=$1 HEAPPROF_DIR=small "$2" "$3" && cp -r small "$4"' _ "$LIBRARY" "$scatter" $CALLS "$LOGS"
    assert_ran_on_with_one_warning
    assert_log_stops_early
}

@test "an unwritable directory gives one warning, and the program runs on" {
    make_public_copies
    mkdir -m 555 "$LOGS"
    as_user=()
    ((EUID != 0)) || as_user=("$(compile become_nobody.c)")
    run -0 --separate-stderr "${as_user[@]}" /usr/bin/env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" "$scatter" $CALLS
    assert_ran_on_with_one_warning
    assert_contains "$stderr" "$LOGS"
    assert_equal "$(ls -A "$LOGS")" ""
}
