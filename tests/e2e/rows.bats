#!/usr/bin/env bats
# Which rows a report shows, in what order, and what it claims of them.

load harness

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

record_gains() {
    record "$(compile gains.c -I"$SOURCE_DIR/preload/api")"
}

# gains [OPTION...]: of the lines GROWS, REPLACES, SHRINKS and STAYS.
gains() {
    report_query '[.lines[] | select(.bytes + .max_live_bytes > 100000)] | sort_by(.line) | map(.live_gain_bytes)' "$@"
}

@test "a gain is what is live at the end of the range, less what was at its start" {
    record_gains
    assert_equal "$(gains)" '[40000000,10000000,10000000,60000000]'
    assert_equal "$(gains --from late)" '[20000000,0,-10000000,0]'
    assert_equal "$(gains --from late --filter gains.c)" '[20000000,0,-10000000,0]'
    assert_equal "$(report_query '.groups[0].live_gain_bytes' --from late --by function)" 10000000
    run -0 heapprof report --from late --sort gain --top 0 "$LOGS"
    assert_contains "$(grep -m1 -A2 '^ *calls ' <<<"$output")" 'gained 19 MiB'
    assert_contains "$(grep -A1 'gains.c:' <<<"$output" | tail -1)" 'shrank by 9.5 MiB'
}

@test "a suppressed block is no gain and no loss" {
    record_gains
    echo leak:main >all.supp
    assert_equal "$(gains --from late --suppressions all.supp | jq -c '[.[0], .[3]]')" '[0,0]'
}

@test "a sampled gain is an estimate, and exactly 0 where nothing happened" {
    HEAPPROF_SAMPLE=32768 record_gains
    assert_equal "$(gains --from late | jq -c '[(.[0] / 20e6, .[2] / -10e6 | . > 0.6 and . < 1.4), .[3]]')" '[true,true,0]'
}

@test "two objects are no growing buffer, but a vector that grows once is" {
    record "$(compile pairs.cpp)"
    local query='[.lines[] | select(.calls == 4000)] | sort_by(.line) | map([.growth.steps, .advice.kind])'
    assert_equal "$(report_query "$query")" '[[null,null],[2000,"reserve"]]'
    assert_equal "$(report_query "$query" --filter pairs.cpp)" '[[null,null],[2000,"reserve"]]'
}

@test "the size to reserve is not that of one giant among small buffers" {
    record "$(compile one_giant.c)"
    assert_contains "$(report_query '.lines[0].advice | tostring')" "up to 64 B at the start"
}

# A library crate that calls back, and that allocates on two paths for one line of the user's.
record_crates() {
    mkdir -p vendor/row-store-1.2.0/src
    cat >vendor/row-store-1.2.0/src/lib.rs <<'END'
use std::hint::black_box;
#[inline(never)]
pub fn fill() {
    black_box(vec![1u8; 1000]);
    black_box(Box::new([1u8; 200]));
}
#[inline(never)]
pub fn visit(visitor: fn()) {
    black_box(visitor)();
    black_box(());
}
END
    cat >shop.rs <<'END'
fn load() {
    row_store::fill();
    std::hint::black_box(vec![1u8; 30000]);
}
fn main() {
    row_store::visit(load);
    std::hint::black_box(());
}
END
    rustc -O -Cdebuginfo=1 --crate-type rlib --crate-name row_store "$PWD/vendor/row-store-1.2.0/src/lib.rs"
    rustc -O -Cdebuginfo=1 --edition 2021 --extern row_store=librow_store.rlib shop.rs
    record ./shop
}

@test "--by crate charges the innermost crate outside std" {
    record_crates
    assert_equal "$(report_query '[.groups[] | select(.name | test("shop|row_store")) | select(.module == null)
        | [.name, .bytes, .inclusive_bytes]]' --by crate --sort bytes)" '[["shop",30000,31200],["row_store",1200,31200]]'
    assert_equal "$(report_query '([.groups[].calls] | add) == .totals.calls' --by crate)" true
    assert_contains "$(heapprof report --by crate --top 0 "$LOGS" | grep '1.2 KiB')" '  row_store'
}

@test "--by crate gives code that is not Rust by its module" {
    record "$(compile symbols/owners.c)"
    assert_equal "$(report_query '.groups[] | select(.name | startswith("libz")) | [.calls, .module != null]' --by crate)" '[5,true]'
    assert_contains "$(heapprof report --by crate "$LOGS")" 'owners  (a module, not a crate)'
}

@test "--own-frames folds library frames, and joins the stacks that differ only there" {
    record_crates
    assert_equal "$(report_query '[.groups[].calls]' --by stack --filter shop.rs:2)" '[1,1]'
    assert_equal "$(report_query '[.groups[] | [.calls, .frames[].line]]' --own-frames --filter shop.rs:2)" '[[2,2,6]]'
    run -0 heapprof report --own-frames --filter shop.rs:2 "$LOGS"
    assert_contains "$(tail -5 <<<"$output" | sed -E 's/^ *//; s/[0-9]+ frames/N frames/' | paste -sd'|')" \
        '(N frames in std, row_store)|shop.rs:2  shop::load|(1 frame in row_store)|shop.rs:6  shop::main|(N frames in std'
}
