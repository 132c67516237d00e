/* The default lists of allocators, wrappers and libraries. */
#include "analyzer/symbols/known_code.h"

#include "analyzer/symbols/function_name.h"

#include <string.h>

/*
 * Each list is words between spaces. A '*' at either end of a word stands for any text, and one at its end
 * follows two characters at least.
 */

static const char allocator_functions[] =
    "malloc calloc realloc reallocarray posix_memalign aligned_alloc memalign valloc pvalloc "
    "__libc_malloc __libc_calloc __libc_realloc __libc_reallocarray __libc_memalign "
    "mallocx rallocx mmap mmap64 mremap sbrk "
    "__rust_alloc __rust_alloc_zeroed __rust_realloc __rdl_alloc __rdl_alloc_zeroed __rdl_realloc "
    "__rg_alloc __rg_alloc_zeroed __rg_realloc __rustc::__rust_alloc* __rustc::__rust_realloc "
    "__rustc::__rdl_* "
    "alloc::alloc::alloc alloc::alloc::alloc_zeroed alloc::alloc::realloc* std::sys::alloc::*";

/* Too loose, but for frames that lie inside a hook. */
static const char allocator_insides[] = "mi_* _mi_* tc_* tcmalloc::* *handle_oom je_* _rjem_* handleOOM "
                                        "fallback_impl* fallbackNewImpl* newImpl* alignedNewImpl*";

static const char wrappers[] =
    /* GNU, BSD, git and the names that projects commonly choose */
    "xmalloc xcalloc xrealloc xreallocarray xrecallocarray xzalloc xmallocz xnmalloc xnrealloc x2realloc "
    "x2nrealloc ximalloc xirealloc xicalloc xpalloc xcharalloc xmemdup xmemdupz xmemalign xstrdup xstrndup "
    "xasprintf xvasprintf do_xmalloc sh_xmalloc sh_xrealloc rpl_malloc rpl_calloc rpl_realloc reallocf "
    "emalloc ecalloc erealloc estrdup ckalloc ckrealloc __wrap_malloc __wrap_calloc __wrap_realloc "
    "safe_malloc safe_calloc safe_realloc safe_strdup checked_malloc checked_calloc checked_realloc "
    "must_malloc must_calloc must_realloc malloc_or_die calloc_or_die realloc_or_die "
    "my_malloc my_calloc my_realloc my_strdup _obstack_newchunk _obstack_begin "
    /* Redis */
    "zmalloc zcalloc zrealloc zstrdup zmalloc_usable zcalloc_usable zrealloc_usable zcalloc_num "
    "ztrymalloc* ztrycalloc* ztryrealloc* "
    /* Interpreters */
    "PyMem_Malloc PyMem_Calloc PyMem_Realloc PyMem_Raw* _PyMem_Raw* _PyMem_Debug* PyObject_Malloc "
    "PyObject_Calloc PyObject_Realloc _PyObject_Malloc _PyObject_Calloc _PyObject_Realloc _PyObject_Arena* "
    "pymalloc_alloc pymalloc_realloc luaM_* l_alloc luaL_alloc Perl_safesys* ruby_xmalloc* ruby_xcalloc "
    "ruby_xrealloc* objspace_xmalloc* objspace_xcalloc objspace_xrealloc __zend_malloc __zend_calloc "
    "__zend_realloc _emalloc* _ecalloc _erealloc* Tcl_Alloc Tcl_Realloc jv_mem_* "
    /* GLib */
    "g_malloc* g_realloc* g_try_malloc* g_try_realloc* g_slice_alloc* g_slice_copy g_aligned_alloc* "
    "g_memdup g_memdup2 g_strdup g_strndup "
    /* SQLite */
    "sqlite3Malloc sqlite3MallocZero sqlite3Realloc sqlite3MemMalloc sqlite3MemRealloc sqlite3_malloc* "
    "sqlite3_realloc* sqlite3DbMalloc* sqlite3DbRealloc* sqlite3DbStrDup sqlite3DbStrNDup sqlite3PageMalloc "
    "dbMallocRawFinish dbReallocFinish mallocWithAlarm "
    /* Other libraries and servers */
    "CRYPTO_malloc CRYPTO_zalloc CRYPTO_realloc CRYPTO_clear_realloc CRYPTO_strdup av_malloc* av_calloc "
    "av_realloc* ngx_alloc ngx_calloc ngx_memalign uv__malloc uv__calloc uv__realloc event_mm_* zcalloc "
    "palloc palloc0 repalloc AllocSetAlloc AllocSetRealloc MemoryContextAlloc* moz_xmalloc moz_xcalloc "
    "moz_xrealloc SDL_malloc SDL_calloc SDL_realloc llvm::safe_malloc llvm::safe_calloc llvm::safe_realloc "
    "llvm::allocate_buffer llvm::SmallVectorBase::* llvm::MallocAllocator::* llvm::BumpPtrAllocatorImpl::* "
    "QArrayData::allocate QArrayData::reallocate*";

/* Too loose for the user's source, where test_malloc or grow_by_realloc is a line worth seeing. */
static const char likely_wrappers[] = "*_malloc *_calloc *_realloc *_zalloc *_xmalloc *_xcalloc *_xrealloc "
                                      "*_strdup *_strndup *Malloc *Calloc *Realloc";

static const char library_functions[] =
    "_start __libc_* __cxa_* __cxxabiv1::* _Unwind_* __gnu_cxx::* std::* "
    "__gthread* execute_native_thread_routine "
    /* The start of a linked-in tcmalloc */
    "TCMallocGuard::* MallocExtension::* tcmalloc::* _GLOBAL__sub_I__ZN61FLAG__namespace_do_not_use*";

/* The crates that std is made of, then the primitive types, which only std may give methods. */
static const char rust_library_functions[] =
    "std::* core::* alloc::* test::* proc_macro::* hashbrown::* gimli::* addr2line::* object::* "
    "miniz_oxide::* "
    "adler::* adler2::* memchr::* std_detect::* "
    "rustc_demangle::* panic_unwind::* compiler_builtins::* __rustc::* __rust_* rust_begin_unwind rust_panic "
    "main str::* slice::* char::* bool::* u8::* u16::* u32::* u64::* usize::* i32::* i64::* f32::* f64::*";

static bool word_matches(const char *word, const char *name)
{
    size_t length = (size_t)(strchrnul(word, ' ') - word);
    size_t name_length = strlen(name);
    if (word[0] == '*')
        return name_length >= length && memcmp(name + name_length - (length - 1), word + 1, length - 1) == 0;
    if (word[length - 1] == '*')
        return strncmp(name, word, length - 1) == 0;
    return name_length == length && memcmp(name, word, length) == 0;
}

/* Tries only the words that follow `start`, which is a space and their first characters. */
static bool is_listed_from(const char *list, const char *start, const char *name)
{
    for (const char *at = list; (at = strstr(at, start)); at++)
        if (word_matches(at + 1, name))
            return true;
    return false;
}

/* Each new frame is looked up in several lists, so most words are passed over by a search for two letters. */
static bool is_listed(const char *list, const char *name)
{
    return *name &&
           (word_matches(list, name) || is_listed_from(list, (char[]){' ', name[0], name[1], '\0'}, name) ||
            is_listed_from(list, " *", name));
}

static bool is_operator_new(const char *function)
{
    return strcmp(function, "operator new") == 0 || strcmp(function, "operator new[]") == 0 ||
           strcmp(function, "operator new []") == 0;
}

bool known_code_is_allocator(const char *function)
{
    return is_operator_new(function) || is_listed(allocator_functions, function);
}

bool known_code_may_be_allocators(const char *function)
{
    return known_code_is_allocator(function) || is_listed(allocator_insides, function);
}

bool known_code_is_wrapper(const Location *location, bool has_own_lines)
{
    const char *function = location->short_function;
    if (g_str_has_prefix(function, "(anonymous namespace)::"))
        function += strlen("(anonymous namespace)::");
    if (is_listed(wrappers, function) || is_operator_new(function_name_last_part(function)))
        return true;
    if (location->language == LANGUAGE_RUST)
        return strstr(location->function, "::GlobalAlloc>::") != NULL;
    return !has_own_lines && is_listed(likely_wrappers, function);
}

bool known_code_grows_buffer(const char *function)
{
    static const char *const words[] = {"grow",           "realloc",   "reserve",           "resize",
                                        "rehash",         "expand",    "enlarge",           "_slow_path",
                                        "_M_mutate",      "_M_append", "_M_default_append", "_M_fill_insert",
                                        "_M_range_insert"};
    const char *name = function_name_last_part(function);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return false;
}

/* Whether it starts with one of Cargo's "name-hash" folders. */
static bool starts_with_hashed_folder(const char *path)
{
    enum { HASH_DIGITS = 16 };
    const char *end = strchr(path, '/');
    return end && end - path > HASH_DIGITS && end[-HASH_DIGITS - 1] == '-' &&
           strspn(end - HASH_DIGITS, "0123456789abcdef") == HASH_DIGITS;
}

static bool has_hashed_folder(const char *path, const char *folder)
{
    for (const char *at = path; (at = strstr(at, folder)); at++)
        if (starts_with_hashed_folder(at + strlen(folder)))
            return true;
    return false;
}

/*
 * Cargo's trim-paths leaves the workspace's files relative. A dependency's start with the folder of its
 * registry or repository, with its name and version, or with "vendor".
 */
static bool is_trimmed_dependency(const char *path)
{
    return starts_with_hashed_folder(path) ||
           (*path != '/' &&
            g_regex_match_simple("^([\\w-]+-\\d+\\.\\d+\\.\\d+[^/]*|vendor/[^/]+/src)/.*\\.rs$", path,
                                 G_REGEX_RAW, 0));
}

/* vendor/NAME is a crate, and not a module of the user's, if Cargo marked it or it has a crate's shape. */
static bool is_vendored_crate(const char *path)
{
    for (const char *at = path; (at = strstr(at, "/vendor/")); at++) {
        const char *end = strchr(at + strlen("/vendor/"), '/');
        if (!end)
            break;
        if (g_str_has_suffix(path, ".rs") && g_str_has_prefix(end, "/src/"))
            return true;
        g_autofree char *mark = g_strdup_printf("%.*s/.cargo-checksum.json", (int)(end - path), path);
        if (g_file_test(mark, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

bool known_code_is_library_file(const char *path)
{
    static const char roots[] =
        "/usr/include/* /usr/local/include/* /usr/lib/gcc/* /usr/lib/llvm* /rustc/* "
        "/rust/deps/* /usr/src/rustc-* /usr/share/cargo/registry/* library/core/src/* "
        "library/alloc/src/* library/std/src/* /cargo/registry/* /cargo/git/* /cargo/deps/*";
    static const char *const parts[] = {"/include/c++/",
                                        "/lib/gcc/",
                                        "/lib/clang/",
                                        "/libstdc++-v3/",
                                        "/libgcc/",
                                        "/sysroot/usr/include/",
                                        "/lib/rustlib/src/",
                                        "/library/core/src/",
                                        "/library/alloc/src/",
                                        "/library/std/src/",
                                        "/.cargo/registry/",
                                        "/.cargo/git/",
                                        "/vcpkg_installed/",
                                        "/.conan/data/",
                                        "/.conan2/p/",
                                        "/preload/api/src/",
                                        "/share/heapprof/crate/"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (strstr(path, parts[i]))
            return true;
    }
    return is_listed(roots, path) || has_hashed_folder(path, "/registry/src/") ||
           has_hashed_folder(path, "/git/checkouts/") || is_vendored_crate(path) ||
           is_trimmed_dependency(path);
}

bool known_code_is_library_function(const Location *location)
{
    if (is_listed(library_functions, location->short_function) && location->language != LANGUAGE_RUST)
        return true;
    if (location->language != LANGUAGE_RUST)
        return false;
    if (strcmp(location->short_function, "_start") == 0)
        return true;
    /* The user may implement a trait of their own for one of std's types. */
    const char *trait = location->function[0] == '<' ? g_strrstr(location->function, " as ") : NULL;
    return is_listed(rust_library_functions, location->short_function) &&
           (!trait || is_listed(rust_library_functions, trait + strlen(" as ")));
}
