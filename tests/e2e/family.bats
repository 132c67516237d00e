#!/usr/bin/env bats
# What a recorded parent learns of its children when it waits for them. No companion takes part.

load harness

setup() {
    fill=$(compile watch/fill.c)
    cd "$BATS_TEST_TMPDIR" || return
}

# The end of each entry, its peak in steps of 8 MiB, and whether that is a lower bound.
FATES='map([.end, .end_code, (.peak_rss_bytes / 8388608 | floor), .peak_rss_is_lower_bound])'

@test "each kind of wait behaves as without the recorder, and gives a killed child's end and peak" {
    waits=$(compile watch/waits.c)
    assert_equal "$(record "$waits")" "$("$waits")"
    assert_equal "$(report_query ".processes | map(select(.forked)) | $FATES")" \
        '[["signal",9,1,false],["signal",9,2,false],["signal",9,3,false],["signal",9,4,false],["signal",9,0,true]]'
}

@test "a killed program gets its peak from the shell that started it" {
    record sh -c "'$fill' 200 kill; true" 2>/dev/null
    assert_equal "$(report_query ".processes | $FATES" --process fill)" '[["signal",9,25,false]]'
}

@test "a killed process is not given the peak of its child, or of the program that it was" {
    record sh -c "sh -c \"'$fill' 200 0; kill -KILL \\\$\\\$\"; true" 2>/dev/null
    assert_equal "$(report_query ".processes | map(select(.end == \"signal\")) | $FATES")" '[["signal",9,0,true]]'
    rm -r "$LOGS"
    record sh -c "sh -c \"'$fill' 200 0; exec '$fill' 1 kill\"; true" 2>/dev/null
    assert_equal "$(report_query ".processes | map(select(.end == \"signal\")) | $FATES")" '[["signal",9,0,true]]'
}

@test "a static child and one with no environment get their peaks and ends" {
    record sh -c "'$(compile watch/fill.c -static)' 200 3; env -i '$fill' 160 kill; true" 2>/dev/null
    assert_equal "$(report_query ".unfollowed_children | $FATES")" '[["exit",3,25,false],["signal",9,20,false]]'
}
