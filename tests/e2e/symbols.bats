#!/usr/bin/env bats
# Finding lines, and deciding whose they are, from the command line.

load harness
load terminal

OWNERS=symbols/owners.c

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    terminal_stop
}

# bytes_at MARK [OPTION...]
bytes_at() {
    line_figure "$OWNERS" "$1 */" bytes "${@:2}"
}

# build_and_record [FLAG...]: builds made/owners from a copy of the source there, and records it.
build_and_record() {
    mkdir made
    cp "$PROGRAMS/$OWNERS" made
    (cd made && gcc -O2 -g "$@" -c owners.c && gcc owners.o -o owners -lz)
    record made/owners
}

@test "wrappers are looked through by default, on request, or not at all" {
    record "$(compile $OWNERS)"
    assert_equal "$(bytes_at CALLS_XMALLOC) $(bytes_at IN_POOL)" '111 222'
    assert_equal "$(bytes_at CALLS_POOL --wrapper 'pool_*')" 222
    assert_equal "$(bytes_at IN_XMALLOC --no-default-wrappers)" 111
    assert_equal "$(bytes_at IN_XMALLOC --own xmalloc)" 111
    assert_equal "$(bytes_at CALLS_POOL --not-own pool_get)" 222
    assert_equal "$(bytes_at IN_POOL --not-own pool --own pool_get)" 222
}

@test "a system library's allocations go to the line that called it, unless it is claimed" {
    record "$(compile $OWNERS)"
    assert_equal "$(line_figure $OWNERS 'ZLIB */' calls)" 5
    assert_equal "$(line_figure $OWNERS 'ZLIB */' calls --own libz)" 0
    assert_equal "$(line_figure $OWNERS 'ZLIB */' inclusive_calls --own libz)" 5
}

@test "via names the function that the line called, not the one that it jumped to" {
    local flags
    for flags in -fplt -fno-plt '-fcf-protection -Wl,-z,ibtplt' '-fno-pie -no-pie'; do
        rm -rf "$LOGS"
        # shellcheck disable=SC2086
        record "$(compile $OWNERS $flags)"
        run -0 heapprof report --top 0 "$LOGS"
        assert_contains "$output" 'via opendir '
        assert_contains "$output" 'via deflateInit_ '
    done
}

@test "a stripped wrapper is seen through even if most of its callers come late" {
    record "$(compile symbols/late_callers.c -s)"
    assert_equal "$(report_query '[.lines[].bytes | select(. > 0)] | sort')" '[20,300,3000]'
}

@test "a frame's owner does not depend on which other programs are read, or in which order" {
    build_and_record
    record gzip -c made/owners.c >/dev/null
    record jq -n '[range(99)]' >/dev/null
    local rows='[.lines[] | select(.calls > 0 and (.module | test("libjq|libz|owners"))) | [.function, .line, .code, .calls]]'
    local files=("$LOGS"/*.heapprof) together apart
    together=$(heapprof report --json --top 0 "${files[@]}" | jq -c "$rows | sort")
    apart=$(for log in "${files[@]}"; do heapprof report --json --top 0 "$log"; done | jq -sc "map($rows) | add | sort")
    assert_contains "$together" '"jv_'
    assert_equal "$together" "$apart"
}

@test "a library that was unlinked while it was loaded gets its lines back from a copy" {
    mkdir kept
    gcc -O2 -g -shared -fPIC -Dmain=work "$PROGRAMS/$OWNERS" -o kept/libowners.so -lz
    cp kept/libowners.so .
    gcc -x c - -x none -o host ./libowners.so <<<'int unlink(const char *), work(); int main() { unlink("libowners.so"); work(); }'
    record ./host
    assert_contains "$(report_query '.warnings[0]')" "libowners.so cannot be read"
    assert_equal "$(report_query 'any(.lines[]; .file // "" | endswith("owners.c"))' --debug-dir kept)" true
}

@test "a source file whose path is not UTF-8 is still shown" {
    local folder=$'caf\xe9'
    mkdir "$folder"
    cp "$PROGRAMS/symbols/late_callers.c" "$folder"
    gcc -O2 -g "$folder/late_callers.c" -o late
    record ./late
    assert_equal "$(report_query '.lines[0].source')" 'kept = malloc(size);'
}

@test "a report that runs out of memory says so, and leaves no file behind" {
    ! ldd "$BUILD_DIR/heapprof" | grep -q libasan || skip 'AddressSanitizer needs terabytes of address space'
    record "$(compile "$SOURCE_DIR/tests/bench/workloads/shapes.c")" blocks 4000000
    mkdir pages
    # shellcheck disable=SC2016 # the inner shell expands it
    run -1 bash -c 'ulimit -v 150000; exec heapprof view -o pages/heap.html "$0"' "$LOGS"
    assert_contains "$output" 'heapprof: out of memory'
    assert_contains "$output" '--sample'
    assert_equal "$(ls -A pages)" ''
}

@test "--sysroot finds a program that has moved, and its .dwo files" {
    build_and_record -gsplit-dwarf
    mkdir -p "root$PWD"
    mv made "root$PWD"
    assert_no_row $OWNERS 'IN_POOL */'
    assert_equal "$(bytes_at IN_POOL --sysroot root)" 222
    assert_equal "$(report_query '.warnings | length' --sysroot root)" 0
    run -0 heapprof report --sysroot root "$LOGS"
    assert_contains "$output" 'kept = calloc(1, size)'
}

@test "--debug-dir finds the lines of a stripped program" {
    build_and_record
    mkdir debug
    objcopy --only-keep-debug made/owners debug/owners.debug
    strip made/owners
    assert_no_row $OWNERS 'IN_POOL */'
    assert_equal "$(bytes_at IN_POOL --debug-dir debug)" 222
}

@test "--source-map finds source that has moved" {
    build_and_record
    mkdir moved
    mv made/owners.c moved
    run -0 heapprof report "$LOGS"
    [[ $output != *'calloc(1, size)'* ]]
    run -0 heapprof report --source-map "$PWD/made/=moved" "$LOGS"
    assert_contains "$output" 'calloc(1, size)'
}

@test "a source file that is newer than its program is pointed out" {
    build_and_record
    assert_equal "$(report_query '.warnings | length')" 0
    touch -d '1 hour' made/owners.c
    assert_contains "$(report_query '.warnings[0]')" 'made/owners.c is newer than'
}

@test "a Rust program's own global allocator, and what that calls, are looked through" {
    local source=symbols/counting_allocator.rs
    record "$(compile $source)"
    assert_equal "$(line_figure $source '// DIRECT' bytes) $(line_figure $source '// HELPED' bytes)" '5555 7777'
}

@test "a vendored or a registry crate's allocations go to the line that called it" {
    local store
    mkdir -p app/src app/.cargo
    printf '[package]\nname = "app"\nversion = "0.1.0"\n[dependencies]\nfill = "1"\n[profile.release]\ndebug = 1\n' >app/Cargo.toml
    printf 'fn main() {\n    println!("{:p}", fill::buffer(4321).as_ptr());\n}\n' >app/src/main.rs
    for store in "$PWD/app/vendor" "$PWD/home/registry/src/index-0123456789abcdef"; do
        mkdir -p "$store/fill/src"
        printf '[package]\nname = "fill"\nversion = "1.0.0"\n' >"$store/fill/Cargo.toml"
        printf '#[inline(never)]\npub fn buffer(size: usize) -> Vec<u8> {\n    vec![1; size]\n}\n' >"$store/fill/src/lib.rs"
        echo '{"files": {}}' >"$store/fill/.cargo-checksum.json"
        printf '[source.crates-io]\nreplace-with = "here"\n[source.here]\ndirectory = "%s"\n' "$store" >app/.cargo/config.toml
        rm -rf "$LOGS" app/target
        (cd app && cargo build --quiet --offline --release --target-dir target)
        record app/target/release/app
        local query='.lines[] | select(.max_live_bytes >= 4321) | "\(.file | split("/")[-1]):\(.line)"'
        assert_equal "$(report_query "$query")" main.rs:2
        assert_equal "$(report_query "$query" --own fill)" lib.rs:3
    done
}

@test "under Cargo's trim-paths, registry, git and outside dependencies are not own code" {
    mkdir -p fill/src src
    printf 'pub fn fill() -> Vec<u8> {\n    vec![1; 4321]\n}\n' >fill/src/lib.rs
    printf 'fn main() {\n    std::hint::black_box(fill::fill());\n}\n' >src/main.rs
    local trimmed query='.lines[] | select(.max_live_bytes >= 4321) | "\(.file):\(.line)"'
    for trimmed in index.crates.io-1949cf8c6b5b557f/fill-0.2.0 fill-af2b70edb40a530d/4e60c41 fill-0.2.0; do
        rustc -O -Cdebuginfo=1 --crate-type rlib --crate-name fill --remap-path-prefix "$PWD=." \
            --remap-path-prefix "$PWD/fill=$trimmed" "$PWD/fill/src/lib.rs"
        rustc -O -Cdebuginfo=1 --edition 2021 --extern fill=libfill.rlib --remap-path-prefix "$PWD=." src/main.rs
        rm -rf "$LOGS"
        record ./main
        assert_equal "$(report_query "$query")" src/main.rs:2
    done
}

@test "a .dwp file gives lines where libdw reads it, and elsewhere a remedy" {
    printf 'fn main() {\n    std::hint::black_box(Vec::<u8>::with_capacity(4321));\n}\n' >main.rs
    local flags=(-O -Cdebuginfo=1 -Zunstable-options -Csplit-debuginfo=packed)
    RUSTC_BOOTSTRAP=1 rustc "${flags[@]}" -Zsplit-dwarf-inlining=no main.rs
    rm -f ./*.dwo
    record ./main
    if pkg-config --atleast-version=0.191 libdw; then
        assert_equal "$(report_query '[(.lines[] | select(.bytes == 4321) | .line), .warnings]')" '[2,[]]'
    else
        assert_contains "$(report_query '.warnings[]')" 'main.dwp cannot be read with libdw 0.1'
        assert_contains "$(report_query '.warnings[]')" 'or later, or set split-debuginfo = "off"'
    fi
    rm main.dwp
    assert_contains "$(report_query '.warnings[]')" 'or the .dwp file beside it'
    RUSTC_BOOTSTRAP=1 rustc "${flags[@]}" -Zsplit-dwarf-inlining=yes main.rs
    rm -r "$LOGS"
    record ./main
    assert_contains "$(report_query '.warnings[]')" 'or set split-debuginfo = "off"'
}

@test "derived code goes to the line that called it, and code written by hand does not" {
    local source=symbols/derived.rs level
    for level in 1 line-tables-only; do
        rm -rf "$LOGS"
        record "$(compile $source -Cdebuginfo=$level)"
        assert_equal "$(line_figure $source 'CLONES ORDER' bytes) $(line_figure $source 'BY HAND' bytes)" '1111 2222'
    done
}

@test "without the source, a clone counts as derived" {
    cp "$PROGRAMS/symbols/derived.rs" .
    record "$(compile "$PWD/derived.rs")"
    rm derived.rs
    assert_equal "$(line_figure symbols/derived.rs 'CLONES ORDER' bytes)" 1111
}

@test "a generated file's allocations go to the line that called it, unless it is claimed" {
    local make='void *malloc(unsigned long);\nvoid *make(void) { return malloc(4321); }\n' file
    local query='.lines[] | select(.bytes == 4321) | .file | split("/")[-1]'
    printf 'void *make(void);\nint main(void) { return !make(); }\n' >main.c
    printf '%b' "$make" >order.pb-c.c
    printf '%b' "/* Generated from order.idl.\n * DO NOT EDIT. */\n$make" >order.c
    for file in order.pb-c.c order.c; do
        rm -rf "$LOGS"
        gcc -g main.c $file -o app
        record ./app
        assert_equal "$(report_query "$query") $(report_query "$query" --own $file)" "main.c $file"
    done
}

@test "a stack of std alone goes to the function that wanted the memory" {
    record "$(compile symbols/derived.rs)"
    local rows='.lines[] | select(.calls > 0 and .code == "library")'
    assert_equal "$(report_query "[$rows | select(.function | test(\"getcwd\")) | .calls] | add >= 20")" true
    assert_equal "$(report_query "[$rows | .file // empty | select(test(\"/(alloc|core)/src/\"))]")" '[]'
}

@test "a stack of libraries alone goes to the first outside std" {
    mkdir -p vendor/tasks/src
    printf 'pub fn start() {\n    std::thread::spawn(|| std::hint::black_box(vec![1u8; 4321])).join().unwrap();\n}\n' >vendor/tasks/src/lib.rs
    echo 'fn main() { tasks::start() }' >main.rs
    rustc -O -Cdebuginfo=1 --crate-type rlib --crate-name tasks "$PWD/vendor/tasks/src/lib.rs"
    rustc -O -Cdebuginfo=1 --edition 2021 --extern tasks=libtasks.rlib main.rs
    record ./main
    assert_equal "$(report_query '.lines[] | select(.max_live_bytes >= 4321) | "\(.file | split("/")[-3]):\(.line)"')" tasks:2
}

@test "a baseline from before derived code was skipped is compared by its own rules" {
    local source=symbols/derived.rs
    record "$(compile $source)"
    heapprof report --json --top 0 "$LOGS" >new.json
    jq 'del(.line_rules)' new.json >old.json
    # By those rules, the caller's line has none of the calls that this edited baseline gives it.
    assert_contains "$(heapprof diff --top 0 old.json "$LOGS")" "derived.rs:$(line_of $source 'CLONES ORDER')"
    [[ $(heapprof diff --top 0 new.json "$LOGS") != *derived.rs:* ]]
    assert_contains "$(heapprof diff old.json new.json)" 'lines may not match'
}

@test "the report has colour on a terminal, unless NO_COLOR is set" {
    record "$(compile $OWNERS)"
    terminal_start 80 50
    type_line 'NO_COLOR=1 heapprof report logs'
    await_screen 'via opendir'
    [[ $(styled_screen_text) != *$'\e[36m'* ]]
    type_line 'heapprof report logs; echo "status $?"'
    await_screen '^status 0'
    assert_contains "$(styled_screen_text)" $'\e[36m'
}

@test "3,000 logs are summed with few descriptors" {
    record "$(compile $OWNERS)"
    local log=("$LOGS"/*) calls
    calls=$(report_query .totals.calls)
    # shellcheck disable=SC2016
    seq -f "$LOGS/%g.heapprof" 2999 | xargs -n 500 sh -c 'tee "$@" <"$0" >/dev/null' "${log[0]}"
    assert_equal "$(ulimit -n 64 && report_query .totals.calls)" $((calls * 3000))
}

@test "a slow read shows a progress line on a terminal, and erases it" {
    record "$(compile $OWNERS)"
    cp "$LOGS"/*.heapprof "$LOGS/slow.heapprof"
    terminal_start 80 50
    terminal pipe-pane "cat >'$PWD/raw'"
    # The line waits half a second, so one log is made slow to open.
    type_line 'ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -P logs/slow.heapprof -e inject=openat:delay_enter=600000:when=2 heapprof report logs'
    await_screen 'via opendir'
    await grep -q 'reading the log, [0-9]*%' raw
    screen_lacks 'reading the log'
}
