#!/usr/bin/env bats
# A tokio and serde service from Debian's crates, with jemalloc linked in, an unbounded cache and an Arc cycle.

load harness
load rjem

MAIN=service/src/main.rs

setup_file() {
    [[ $(uname -m) == x86_64 ]] || return 0
    export CARGO_HOME=$BATS_FILE_TMPDIR/cargo-home RUSTFLAGS="-L $BATS_FILE_TMPDIR"
    unset CARGO_TARGET_DIR
    cd "$BATS_FILE_TMPDIR" || return
    make_rjem
    mkdir "$CARGO_HOME" heapprof
    printf '[source.crates-io]\nreplace-with = "debian"\n[source.debian]\ndirectory = "/usr/share/cargo/registry"\n' \
        >"$CARGO_HOME/config.toml"
    cp -r --no-preserve=mode "$SOURCE_DIR"/preload/api/{Cargo.toml,src} heapprof
    cp -r --no-preserve=mode "$PROGRAMS/service" .
    cd service || return
    cargo heapprof -o "$BATS_FILE_TMPDIR/logs" run -q --offline --release >screen
}

setup() {
    needs_x86_64
    export LOGS=$BATS_FILE_TMPDIR/logs
    cd "$BATS_FILE_TMPDIR/service" || return
}

@test "the first screen names the cache and the cycle by their handlers' lines" {
    local screen session cart
    screen=$(sed -e 1d -e '/^ *calls  *bytes/,$d' -e 25q screen | tr -s ' \n' ' ')
    session=main.rs:$(line_of $MAIN 'OF THE SESSION') cart=main.rs:$(line_of $MAIN 'OF THE CART')
    assert_contains "$screen" LEAK
    assert_contains "$screen" "main.rs:$(line_of $MAIN CACHED) "
    assert_contains "$screen" "main.rs:$(line_of $MAIN 'IN CYCLE') "
    assert_contains "$screen" 'held by static service::ORDERS'
    assert_contains "${screen/$cart → $session → $cart/$session → $cart → $session}" "lost in a cycle: $session → $cart → $session"
    [[ $screen != *"main.rs:$(line_of $MAIN INNOCENT)"* ]]
    assert_equal "$(report_query '[.complete, .allocator]')" '[true,"jemalloc"]'
}

@test "--by tag splits the cache and the cycle by route" {
    assert_equal "$(report_query '[.groups[] | select(.name) | [.name, .calls]] | sort' --by tag --filter serde_json::from_str)" \
        '[["GET /quote",1750],["POST /orders",1750]]'
    assert_equal "$(report_query '[.groups[] | select(.name) | [.name, (.max_live_bytes / 1750 / 1024 | floor)]] | sort' --by tag)" \
        '[["GET /quote",0],["POST /login",12],["POST /orders",16]]'
}

@test "its holders keep their names once the build is gone" {
    local holders='[.holders[] | [.root, .name, .retained_bytes, [.path[].line]]]' before
    before=$(report_query "$holders")
    assert_contains "$before" '["static","service::ORDERS",'
    heapprof export -o portable.heapprof "$LOGS"
    mv target gone
    assert_equal "$(report_query "$holders")" "$before"
    assert_equal "$(LOGS=portable.heapprof report_query "$holders")" "$before"
}
