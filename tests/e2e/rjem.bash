# jemalloc as Rust programs link it in.

# make_rjem: makes librjem.a in $BATS_FILE_TMPDIR, whose public names are those that Rust's jemalloc crates have.
make_rjem() {
    local name names=()
    for name in malloc calloc realloc free posix_memalign aligned_alloc memalign valloc {m,r,x,s,d,sd,n}allocx \
        mallctl{,bymib,nametomib} malloc_{stats_print,usable_size,conf,message}; do
        names+=("--redefine-sym=$name=_rjem_$name")
    done
    objcopy -g "${names[@]}" "$(gcc -print-file-name=libjemalloc_pic.a)" "$BATS_FILE_TMPDIR/librjem.a"
    ar d "$BATS_FILE_TMPDIR/librjem.a" jemalloc_cpp.pic.o
}
