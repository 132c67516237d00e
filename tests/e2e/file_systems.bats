#!/usr/bin/env bats
# The log on each kind of file system: who still writes to it, a disk that fills, and a log that takes memory.

load harness
load attach
load long_service

DISK=$BATS_TEST_TMPDIR/disk
LOGS=$DISK/logs

has_own_mounts() {
    [[ $(readlink "/proc/$holder/ns/mnt") != "$(readlink /proc/self/ns/mnt)" && $(<"/proc/$holder/comm") == sleep ]]
}

# A sleeping process holds the test's mount namespace, and the mounts end with it.
setup() {
    unshare --mount --pid --fork --mount-proc chroot / true || skip "cannot mount here"
    steps=$(compile steps.c)
    stderr=
    cd "$BATS_TEST_TMPDIR" || return
    unshare --mount --propagation private sleep 600 3>&- &
    holder=$!
    await has_own_mounts
}

teardown() {
    touch "$BATS_TEST_TMPDIR/go"
    [[ -z ${holder:-} ]] || kill "$holder"
}

inside() {
    nsenter --target "$holder" --mount env -C "$BATS_TEST_TMPDIR" "$@"
}

# The harness's questions to a report go through this.
heapprof() {
    inside heapprof "$@"
}

preloaded() {
    inside env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" HEAPPROF_QUIET=1 "$@"
}

# use KIND: puts $LOGS on a new file system, and clears away the files by which the test signals to a program.
use() {
    echo "on $1"
    DISK=$BATS_TEST_TMPDIR/$1 LOGS=$BATS_TEST_TMPDIR/$1/logs
    inside "$SOURCE_DIR/tests/places/mount-new" "$1" "$DISK" || { (($? == 77)) && skip "cannot mount here"; }
    start_afresh
}

start_afresh() {
    inside rm -rf "$LOGS" ready go said
}

is_trimmed() {
    [[ $(inside find "$LOGS" -name '*.heapprof' -size +20M) == "" ]]
}

has_exact_calls() {
    [[ $(line_figure steps.c COUNTED calls) == "$1" && $(report_query .complete) == true ]]
}

assert_finishes_with() {
    await grep -qx finished said
    await is_trimmed
    has_exact_calls "$1"
}

fill_disk() {
    for _ in 1 2 3; do
        inside sync -f "$DISK"
        inside fallocate -l $(($(inside stat -f -c '%a * %S' "$DISK") * 9 / 10 + 1)) "$DISK/filler$RANDOM" || true
        inside dd if=/dev/zero of="$DISK/filler$RANDOM" bs=4k status=none || true
    done
}

@test "a child that ends leaves the log to its parent, which trims it" {
    for kind in overlay-on-ext4 overlay-on-tmpfs overlay-on-btrfs xfs; do
        use $kind
        preloaded "$steps" 10000 child-exits 50000 child-execs 50000 child-is-killed 50000 >said
        assert_finishes_with 160000
    done
}

@test "a daemon goes on after record has ended, and trims the log itself" {
    for kind in overlay-on-ext4 overlay-on-btrfs btrfs; do
        use $kind
        heapprof record -o "$LOGS" -- "$steps" 10000 daemon await=go 100000 >said 2>closing-line 3>&-
        assert_contains "$(<closing-line)" "1 still being written"
        touch go
        assert_finishes_with 110000
    done
}

@test "a child of a bare clone, which nobody counted, survives the trimming of its log" {
    use overlay-on-ext4
    heapprof record -q -o "$LOGS" -- "$steps" 10000 raw-daemon await=go 100000 >said 3>&-
    touch go
    assert_finishes_with 110000
}

@test "more children than the list of writers holds outlive their parent" {
    use overlay-on-ext4
    preloaded "$steps" crowd=120 | cat >said
    assert_finishes_with 1200
}

@test "a daemon that can no longer open its log keeps writing to it" {
    mkdir empty
    for kind in overlay-on-ext4 btrfs overlay-on-xfs; do
        use $kind
        heapprof record -q -o "$LOGS" -- "$steps" 10000 jail=empty daemon 100000 | cat >said
        assert_equal "$(<said)" finished
        has_exact_calls 110000
    done
}

@test "a process reads as running until it is killed, also from outside its pid namespace" {
    use overlay-on-ext4
    for namespace in "" "unshare --pid --fork --mount-proc"; do
        start_afresh
        # The shell is there because the first process of a namespace cannot kill itself.
        # shellcheck disable=SC2086,SC2016 # the first is a command or nothing; the inner shell expands the rest
        inside $namespace sh -c '"$@"; true' _ env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" \
            "$steps" 1000 touch=ready await=go kill 3>&- &
        await test -e ready
        assert_equal "$(report_query '[.processes[0].end, .warnings]')" '["running",[]]'
        touch go
        wait $!
        assert_equal "$(report_query '[.processes[0].end, .warnings]')" '["unknown",[]]'
        has_exact_calls 1000
    done
}

@test "record does not shorten a log whose writer is in another pid namespace" {
    use overlay-on-ext4
    heapprof record -q -o "$LOGS" -- sh -c "unshare --pid --fork --mount-proc '$steps' 10000 touch=ready await=go 100000 &
        until [ -e ready ]; do sleep 0.01; done" >said 3>&-
    run ! is_trimmed
    touch go
    assert_finishes_with 110000
}

@test "a report from a namespace that cannot see the writer says that it guesses" {
    use overlay-on-ext4
    preloaded "$steps" 1000 touch=ready await=go >said 3>&- &
    await test -e ready
    run -0 inside unshare --pid --fork --mount-proc heapprof report --json "$LOGS"
    assert_equal "$(jq -r '.processes[0].end' <<<"$output")" running
    assert_contains "$output" "cannot be seen from here"
}

@test "a kill loses no call where stores are safe, and record trims the log" {
    for kind in ext4 tmpfs overlay-on-ext4 overlay-on-tmpfs; do
        use $kind
        run -137 heapprof record -q -o "$LOGS" -- "$steps" 100000 kill
        has_exact_calls 100000
        is_trimmed
    done
}

@test "where a store can fail, a kill loses the last calls and the report says so" {
    for kind in btrfs xfs overlay-on-btrfs overlay-on-xfs; do
        use $kind
        run -137 heapprof record -q -o "$LOGS" -- "$steps" 100000 kill
        assert_equal "$(report_query '[.complete, .processes[0].end]')" '[false,"signal"]'
        assert_contains "$(report_query .warnings)" "last events are missing"
        (($(line_figure steps.c COUNTED calls) > 90000))
        is_trimmed
    done
}

@test "where a store can fail, the calls before a program enters a sandbox are written" {
    use xfs
    run -0 preloaded "$(compile targets/seccomp_filter.c)"
    assert_equal "$(line_figure targets/seccomp_filter.c 'malloc(11)' calls)" 1
    assert_equal "$(report_query .complete)" false
}

@test "where a store can fail, the buffers of 200 threads fit in a limited address space" {
    use xfs
    run -0 preloaded "$(compile targets/threads_in_little_space.c)"
    assert_equal "$(line_figure targets/threads_in_little_space.c EXPECT calls)" 200
}

takes_at_most() {
    (($(inside du -sk "$LOGS" | cut -f1) <= $1))
}

@test "where a store can fail, a bounded log goes round its ring, past a sleeping thread and with its scans" {
    local order
    for kind in btrfs overlay-on-xfs; do
        use $kind
        start_target heapprof record -q --keep 2M --max-size 32M -o "$LOGS" -- "$(compile "$SERVICE")"
        for order in t w{1..40} l{1..20}; do
            tell "${order:0:1}"
            await takes_at_most 2300
        done
        exec {TO_TARGET}>&-
        wait "$TARGET"
        assert_equal "$(figures SERVE calls live_at_exit_blocks)" '[6000000,4096]'
        assert_equal "$(figures IDLE calls live_at_exit_bytes)" '[1,77]'
        assert_equal "$(report_query '[.complete, .diagnosis.verdict, .diagnosis.findings[0].holder.root]')" \
            '[true,"leak","lost"]'
    done
}

@test "a write that another thread's exit cuts off is not taken for damage" {
    use btrfs
    for _ in 1 2 3 4 5; do
        start_afresh
        preloaded "$(compile targets/exit_while_allocating.c)"
        assert_equal "$(report_query .complete)" true
    done
}

@test "a service's filter does not kill a recorder that lists its writers or writes by system calls" {
    confine=$(compile sandboxes/confine.c)
    for kind in overlay-on-ext4 overlay-on-tmpfs btrfs; do
        use $kind
        # With no descriptor to spare, the recorder has the kernel copy its chunks into a mapping.
        inside "$confine" k heapprof record -q -o "$LOGS" -- \
            "$steps" 10000 child-is-killed daemon no-descriptors 100000 | cat >said
        assert_equal "$(<said)" finished
        has_exact_calls 110000
    done
}

@test "a file that another thread puts on the lowest free descriptor is never written to" {
    use xfs
    run -0 preloaded "$(compile dup2_beside_writer.c)"
    assert_equal "$output" 0
    assert_equal "$(line_figure dup2_beside_writer.c COUNTED calls)" 5000000
}

@test "a disk that fills under a copied log stops the log, and neither the program nor record" {
    for kind in btrfs xfs overlay-on-btrfs; do
        use $kind
        heapprof record -o "$LOGS" -- "$steps" 100000 touch=ready await=go 2000000 >said 2>warnings 3>&- &
        await test -e ready
        inside cp -r --reflink=always "$LOGS" "$DISK/copy"
        fill_disk
        touch go
        wait $!
        assert_equal "$(<said)" finished
        assert_contains "$(<warnings)" "the disk is full"
        assert_equal "$(report_query .complete)" false
    done
}

has_reading_over() {
    [[ $(report_query "any(.rss_samples[]; .rss_bytes > $1 * 1048576 and .rss_bytes < ($1 + 6) * 1048576)" 2>&1) == true ]]
}

@test "the companion's readings are in a plain log while it runs, and survive the companion and the trim" {
    quiet=$(compile watch/quiet.c)
    for kind in xfs overlay-on-btrfs; do
        use $kind
        # shellcheck disable=SC2016 # the inner shell expands them
        inside sh -c 'echo $$ >pid && exec "$@"' _ heapprof record -q -o "$LOGS" -- "$quiet" 20 @ready 20 3>&- &
        await test -e ready
        await has_reading_over 20
        kill -KILL "$(<pid)"
        # The companion's readings count only where the recorder took none for over 100 ms.
        sleep 0.2
        rm ready
        await is_trimmed
        # The profiler's own memory is known only now, and is taken off.
        has_reading_over 18
        assert_equal "$(report_query '[.complete, .processes[0].end]')" '[true,"exit"]'
    done
}

@test "on a full disk the closing line gives the space that the log takes" {
    use tmpfs
    inside mount -o remount,size=2m "$DISK"
    run -0 --separate-stderr heapprof record -o "$LOGS" -- "$steps" 3000000
    assert_contains "$stderr" "the disk is full"
    [[ $stderr =~ wrote\ 1\ log\ \((1\.[0-9]|2\.0)\ MiB\) ]]
}

@test "a log on tmpfs draws one warning once it is large" {
    scatter=$(compile scatter.c)
    for kind in tmpfs overlay-on-tmpfs; do
        use $kind
        run -0 --separate-stderr heapprof record -o "$LOGS" -- "$scatter" 5000000
        assert_equal "$(grep -c 'on tmpfs' <<<"$stderr")" 1
    done
    run -0 --separate-stderr heapprof record -o "$LOGS" -- "$scatter" 5000
    assert_equal "$(grep -c 'on tmpfs' <<<"$stderr")" 0
}

@test "many small logs on tmpfs draw the warning together" {
    use tmpfs
    scatter=$(compile scatter.c)
    run -0 --separate-stderr heapprof record -o "$LOGS" -- sh -c "'$scatter' 2500000; '$scatter' 2500000"
    assert_equal "$(grep -c 'on tmpfs' <<<"$stderr")" 1
}

# These tests show the recorder files that stand in for the kernel's, and make no real control group.
# pretend_limit VERSION LIMIT USED CACHED SHARED: in MiB. The limit is on the parent of the program's group.
pretend_limit() {
    local group=groups/service limit=memory.max usage=memory.current prefix='' line=0::/service/task
    if (($1 == 1)); then
        group=groups/memory/service limit=memory.limit_in_bytes usage=memory.usage_in_bytes prefix=total_
        line=4:memory:/service/task
    fi
    mkdir -p $group/task
    echo $line >membership
    echo $(($2 << 20)) >$group/$limit
    echo $(($3 << 20)) >$group/$usage
    printf '%s\n' "${prefix}shmem $(($5 << 20))" "${prefix}inactive_file $(($4 << 20))" >$group/memory.stat
}

in_pretended_group() {
    # shellcheck disable=SC2016 # the inner shell expands them
    inside unshare --mount sh -c 'mount --bind groups /sys/fs/cgroup && mount --bind membership /proc/$$/cgroup &&
        exec "$@"' _ env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" "$@"
}

@test "under a memory limit a log on tmpfs stops at an eighth of it" {
    use tmpfs
    for version in 1 2; do
        start_afresh
        pretend_limit $version 32 31 25 0
        run -0 --separate-stderr in_pretended_group "$steps" 4000000
        assert_equal "$output" finished
        assert_contains "$stderr" "memory limit"
        assert_contains "$(report_query .warnings)" "memory limit"
        kib=$(inside du -sk "$LOGS" | cut -f1)
        ((kib > 2048 && kib <= 4096))
    done
}

@test "a log on tmpfs stops once the program nears its memory limit" {
    use tmpfs
    pretend_limit 2 256 10 0 0
    in_pretended_group "$steps" 1000 touch=ready await=go 4000000 >said 2>warnings 3>&- &
    await test -e ready
    pretend_limit 2 256 230 0 0
    touch go
    wait $!
    assert_contains "$(<warnings)" "memory limit"
    (($(inside du -sk "$LOGS" | cut -f1) < 3072))
}

@test "no log starts on a tmpfs whose files have taken their share of the limit" {
    use tmpfs
    pretend_limit 2 32 10 0 5
    run -0 in_pretended_group "$steps" 1000
    has_exact_calls 1000

    start_afresh
    inside fallocate -l 5M "$DISK/earlier-logs"
    run -0 --separate-stderr in_pretended_group "$steps" 1000
    assert_equal "$output" finished
    assert_contains "$stderr" "runs unrecorded"
    assert_contains "$stderr" "memory limit"
    assert_equal "$(inside ls -A "$LOGS")" ""
}

@test "a memory limit does not stop a log on disk" {
    use overlay-on-ext4
    pretend_limit 2 32 31 0 0
    run -0 in_pretended_group "$steps" 100000
    has_exact_calls 100000
}
