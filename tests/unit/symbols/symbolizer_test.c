/* Resolves real call sites, built with each compiler and each kind of debug information. */
#include "analyzer/symbols/allocator_signs.h"
#include "analyzer/symbols/crates.h"
#include "analyzer/symbols/elf_file.h"
#include "analyzer/symbols/function_name.h"
#include "analyzer/symbols/generated_code.h"
#include "analyzer/symbols/known_code.h"
#include "analyzer/symbols/library_call.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static char *folder;
static StackTable *stacks;
static Symbolizer *symbolizer;
static FrameId inlined_site, wrapper_site;

static char *shell(const char *command)
{
    const char *argv[] = {"/bin/sh", "-ec", command, NULL};
    char *output;
    int status;
    assert_true(g_spawn_sync(folder, (char **)argv, NULL, 0, NULL, NULL, &output, NULL, &status, NULL));
    assert_int_equal(status, 0);
    return output;
}

/* Builds and runs ./app, notes its call sites as a recorder would, then runs `afterwards`. */
static void record(const char *compiler, const char *afterwards, SymbolOptions options)
{
    g_autofree char *command =
        g_strdup_printf("rm -f ./*; cp \"$HEAPPROF_SOURCE_DIR/tests/programs/symbols/sites.c\" .; "
                        "%s -O2 -fPIE -c sites.c; %s -O2 -pie -Wl,--build-id -x none sites.o -o app; ./app",
                        compiler, compiler);
    g_autofree char *output = shell(command);
    g_autofree char *path = g_build_filename(folder, "app", NULL);
    g_autoptr(ElfFile) file = elf_file_open(path);
    g_clear_pointer(&symbolizer, symbolizer_free);
    g_clear_pointer(&stacks, stack_table_free);
    stacks = stack_table_new();
    ModuleId module =
        stack_table_add_module(stacks, (Module){(char *)path, file->build_id, MODULE_PROGRAM, true});
    char *rest;
    inlined_site = stack_table_add_frame(stacks, module, g_ascii_strtoull(output, &rest, 16));
    wrapper_site = stack_table_add_frame(stacks, module, g_ascii_strtoull(rest, NULL, 16));
    g_free(shell(afterwards));
    symbolizer = symbolizer_new(stacks, &options);
}

static const Location *resolve(FrameId frame, size_t expected_count)
{
    size_t count;
    const Location *locations = symbolizer_resolve(symbolizer, frame, &count);
    assert_int_equal(count, expected_count);
    return locations;
}

#define SPLIT "objcopy --only-keep-debug app app.dbg; strip app; objcopy --add-gnu-debuglink=app.dbg app"

static void every_kind_of_debug_information_gives_inline_frames(void **state G_GNUC_UNUSED)
{
    static const char *const builds[][2] = {{"gcc -g", ""},
                                            {"gcc -gdwarf-4", ""},
                                            {"gcc -g -flto", ""},
                                            {"g++ -g", ""},
                                            {"gcc -g -gsplit-dwarf", ""},
                                            {"clang -g", ""},
                                            {"clang -gline-tables-only", ""},
                                            {"clang -g -gsplit-dwarf", ""},
                                            {"gcc -g -gz", ""},
                                            {"gcc -g", "objcopy --compress-debug-sections=zstd app"},
                                            {"gcc -g", "cp app twin; dwz -m shared app twin"},
                                            {"gcc -g", SPLIT}};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        print_message("# %s; %s\n", builds[i][0], builds[i][1]);
        record(builds[i][0], builds[i][1], (SymbolOptions){0});
        const Location *found = resolve(inlined_site, 2);
        assert_string_equal(found[0].short_function, "runtime_alloc");
        assert_int_equal(found[0].line, 20);
        assert_int_equal(found[0].code_class, CODE_OWN);
        assert_string_equal(found[1].short_function, "main");
        assert_int_equal(found[1].line, 33);
        size_t line_count;
        const char *const *lines = symbolizer_source(symbolizer, found[1].file, &line_count);
        assert_string_equal(lines[32], "    runtime_alloc(1); /* line 33 */");
        assert_int_equal(resolve(wrapper_site, 1)->code_class, CODE_WRAPPER);
        assert_int_equal(symbolizer_problems(symbolizer)->len, 0);
    }
}

static void each_fault_is_named_and_gives_no_wrong_name(void **state G_GNUC_UNUSED)
{
    static const char *const faults[][4] = {
        {"gcc", "", "main", "Compile with -g"},
        {"gcc -g", "strip app", "app+0x", "is stripped"},
        {"gcc -g", "rm app", "app+0x", "No such file"},
        {"gcc -g", "rm app; mkfifo app", "app+0x", "not a 64-bit ELF file"},
        {"gcc -g", "gcc -g -O0 sites.c -o app", "app+0x", "build id differs"},
        {"gcc -g", SPLIT "; gcc -g -O0 sites.c -o app.dbg", "app+0x", "app.dbg is from another build"},
        {"gcc -g -gsplit-dwarf", "rm sites.dwo", "main", "needs sites.dwo"},
        {"gcc -g -gsplit-dwarf", "rm sites.dwo; touch app.dwp", "main", "/app.dwp "}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        print_message("# %s; %s\n", faults[i][0], faults[i][1]);
        record(faults[i][0], faults[i][1], (SymbolOptions){0});
        assert_true(g_str_has_prefix(resolve(inlined_site, 1)->function, faults[i][2]));
        const GPtrArray *problems = symbolizer_problems(symbolizer);
        assert_int_equal(problems->len, 1);
        assert_non_null(strstr(problems->pdata[0], faults[i][3]));
    }
}

static void options_override_the_defaults(void **state G_GNUC_UNUSED)
{
    record("gcc -g -fdebug-prefix-map=$PWD=/ci", "mv app app.debug",
           (SymbolOptions){.debug_dirs = (char *[]){folder, NULL},
                           .source_maps = (char *[]){"/ci/=/here", NULL},
                           .own = (char *[]){"xmalloc", NULL},
                           .wrappers = (char *[]){"other, runtime_*", NULL}});
    const Location *found = resolve(inlined_site, 2);
    assert_string_equal(found[0].file, "/here/sites.c");
    assert_int_equal(found[0].code_class, CODE_WRAPPER);
    assert_int_equal(found[1].code_class, CODE_OWN);
    assert_int_equal(resolve(wrapper_site, 1)->code_class, CODE_OWN);
}

static void a_linked_allocator_is_found(void **state G_GNUC_UNUSED)
{
    g_autofree char *path = g_build_filename(folder, "app", NULL);
    Module module = {path, .role = MODULE_PROGRAM};
    record("gcc -g", "", (SymbolOptions){0});
    assert_false(allocator_signs_read(symbolizer, &module).holds[ALLOCATOR_JEMALLOC - allocators]);
    record("gcc -g -Dxmalloc=_rjem_malloc", "", (SymbolOptions){0});
    assert_true(allocator_signs_read(symbolizer, &module).holds[ALLOCATOR_JEMALLOC - allocators]);
}

static void library_calls_read_as_they_were_written(void **state G_GNUC_UNUSED)
{
    static const char *const calls[][3] = {
        {"_ZN5alloc3fmt6format17h0123456789abcdefE", "", "format!"},
        {"_ZN5alloc5boxed14box_new_uninit17h0123456789abcdefE", "vec![1, 2]", "vec!"},
        {"_ZN5alloc5boxed14box_new_uninit17h0123456789abcdefE", "Box::new(1)", "Box::new"},
        {"_ZN4json4from33_$LT$impl$u20$A$u20$for$u20$B$GT$4from17h0123456789abcdefE", "", "from"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "", "push_back"},
        {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEC1EPKcRKS3_", "", "std::string"},
        {"__asprintf_chk", "", "asprintf"}};
    GStringChunk *strings = g_string_chunk_new(256);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        FunctionName name = function_name_parse(calls[i][0], strings);
        Location callee = {.function = name.full,
                           .short_function = name.brief,
                           .language = name.language,
                           .code_class = CODE_LIBRARY};
        g_autofree char *call = library_call_name(&callee, calls[i][1]);
        assert_string_equal(call, calls[i][2]);
    }
    g_string_chunk_free(strings);
}

static void names_lose_hashes_and_arguments(void **state G_GNUC_UNUSED)
{
    static const char *const names[][2] = {
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"},
        {"_ZN3FoolsEi.cold", "Foo::operator<<"},
        {"_ZN5alloc3fmt6format17h0123456789abcdefE", "alloc::fmt::format"},
        {"_RNvCs1234_5words4work", "words::work"},
        {"<alloc::vec::Vec<T> as core::clone::Clone>::clone", "alloc::vec::Vec::clone"},
        {"parse.isra.0", "parse"}};
    GStringChunk *strings = g_string_chunk_new(256);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_string_equal(function_name_parse(names[i][0], strings).brief, names[i][1]);
    g_string_chunk_free(strings);
}

static void dependencies_are_told_from_folders_of_the_same_name(void **state G_GNUC_UNUSED)
{
    assert_true(known_code_is_library_file("/cargo/registry/src/index-0123456789abcdef/serde-1.0/src/de.rs"));
    assert_true(known_code_is_library_file("/app/vendor/serde/src/de.rs"));
    assert_false(known_code_is_library_file("/app/registry/src/store/mod.rs"));
    assert_false(known_code_is_library_file("/app/src/vendor/orders/mod.rs"));
}

static void dependencies_are_known_by_their_trimmed_paths(void **state G_GNUC_UNUSED)
{
    assert_true(known_code_is_library_file("index.crates.io-1949cf8c6b5b557f/serde-1.0.152/src/de/mod.rs"));
    assert_true(known_code_is_library_file("tasks-af2b70edb40a530d/4e60c41/src/lib.rs"));
    assert_true(known_code_is_library_file("serde_json-1.0.87-rc.1/src/de.rs"));
    assert_true(known_code_is_library_file("vendor/serde/src/de.rs"));
    assert_false(known_code_is_library_file("src/main.rs"));
    assert_false(known_code_is_library_file("api-v2/src/lib.rs"));
    assert_false(known_code_is_library_file("/build/shop-1.2.3/src/main.rs"));
    assert_false(known_code_is_library_file("shop-1.2.3/src/main.c"));
}

static void derived_lines_are_those_of_the_attribute_and_its_type(void **state G_GNUC_UNUSED)
{
    /* The first character says whether the line is derived. */
    static const char *const marked[] = {"-fn first() {}",
                                         "+#[derive(Clone)]",
                                         "+#[serde(rename = \"a\\\"};\")] /* } */",
                                         "+enum A {",
                                         "+    #[serde(skip)]",
                                         "+    B { c: [u8; '}' as usize] }, // }",
                                         "+    D(String),",
                                         "+}",
                                         "-impl A { fn new() {} }",
                                         "-#[cfg_attr(feature = \"serde\",",
                                         "+    derive(Deserialize))]",
                                         "+struct E(",
                                         "+    String);",
                                         "-// #[derive(Clone)]",
                                         "-fn last() {}"};
    const char *lines[G_N_ELEMENTS(marked)];
    for (size_t i = 0; i < G_N_ELEMENTS(marked); i++)
        lines[i] = marked[i] + 1;
    for (uint32_t i = 0; i < G_N_ELEMENTS(marked); i++) {
        Location location = {
            .function = "f", .short_function = "f", .line = i + 1, .language = LANGUAGE_RUST};
        assert_int_equal(generated_code_has_location(&location, lines, G_N_ELEMENTS(lines)),
                         *marked[i] == '+');
    }
}

static void a_generator_is_not_generated(void **state G_GNUC_UNUSED)
{
    Location location = {.function = "f", .line = 2, .language = LANGUAGE_C};
    assert_true(generated_code_has_location(&location, (const char *[]){"", "// @generated"}, 2));
    assert_false(generated_code_has_location(&location, (const char *[]){"puts(", "\"// @generated\");"}, 2));
    assert_false(generated_code_has_location(&location, (const char *[]){"// Sums generated keys.", ""}, 2));
    assert_true(generated_code_has_path("/app/target/release/build/app-0123456789abcdef/out/orders.rs"));
    assert_false(generated_code_has_path("/home/me/build/app/out/orders.rs"));
}

static void a_crate_is_named_by_its_folder_or_else_by_the_function(void **state G_GNUC_UNUSED)
{
    static const char *const places[][3] = {
        {"/rustc/abc/library/alloc/src/vec/mod.rs", "push<app::Order>", "alloc"},
        {"/rust/deps/hashbrown-0.15.2/src/raw/mod.rs", "resize", "hashbrown"},
        {"/c/registry/src/index-0123456789abcdef/tokio-util-0.7.3-rc.1/src/lib.rs", "f", "tokio_util"},
        {"/app/vendor/sha-1/src/lib.rs", "f", "sha_1"},
        {"/app/library/shelf/src/lib.rs", "books::add", "books"},
        {"/w/my-app/src/a.rs", "<bytes::Bytes as my_app::Extra>::f", "my_app"},
        {"/w/src/a.rs", "<alloc::string::String as core::convert::From<shop::Id>>::from", "shop"},
        {"/w/my-app/src/a/b.rs", "inlined", "my_app"},
        {"/w/my-app/src/bin/tool.rs", "inlined", "tool"},
        {NULL, "<alloc::vec::Vec<app::Order> as core::clone::Clone>::clone", "alloc"},
        {NULL, "serde_json::de::from_str", "serde_json"},
        {NULL, "sqlite3_step", NULL}};
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        FunctionName name = function_name_parse(places[i][1], strings);
        g_autofree char *crate = crate_find(&(Location){
            name.full, name.brief, places[i][0], .module_path = "/bin/app", .language = LANGUAGE_RUST});
        assert_string_equal(crate ?: "none", places[i][2] ?: "none");
    }
}

static void an_open_module_stays_put_while_a_newer_one_is_opened(void **state G_GNUC_UNUSED)
{
    g_autoptr(StackTable) table = stack_table_new();
    Symbolizer *opener = symbolizer_new(table, &(SymbolOptions){0});
    symbolizer_module(opener, MODULE_NONE);
    ModuleId last = MODULE_NONE;
    for (int i = 0; i < 100; i++) {
        g_autofree char *path = g_strdup_printf("/missing/%d", i);
        last = stack_table_add_module(table, (Module){.path = path, .role = MODULE_PROFILER});
    }
    const OpenModule *first = symbolizer_module(opener, MODULE_NONE);
    symbolizer_module(opener, last);
    assert_ptr_equal(symbolizer_module(opener, MODULE_NONE), first);
    symbolizer_free(opener);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_debug_information_gives_inline_frames),
        cmocka_unit_test(each_fault_is_named_and_gives_no_wrong_name),
        cmocka_unit_test(options_override_the_defaults),
        cmocka_unit_test(a_linked_allocator_is_found),
        cmocka_unit_test(an_open_module_stays_put_while_a_newer_one_is_opened),
        cmocka_unit_test(library_calls_read_as_they_were_written),
        cmocka_unit_test(names_lose_hashes_and_arguments),
        cmocka_unit_test(dependencies_are_told_from_folders_of_the_same_name),
        cmocka_unit_test(dependencies_are_known_by_their_trimmed_paths),
        cmocka_unit_test(derived_lines_are_those_of_the_attribute_and_its_type),
        cmocka_unit_test(a_generator_is_not_generated),
        cmocka_unit_test(a_crate_is_named_by_its_folder_or_else_by_the_function),
    };
    g_unsetenv("DEBUGINFOD_URLS");
    folder = g_dir_make_tmp("heapprof-symbols-XXXXXX", NULL);
    if (!folder)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    symbolizer_free(symbolizer);
    stack_table_free(stacks);
    g_free(shell("rm -f ./*; rmdir \"$PWD\""));
    g_free(folder);
    return failures;
}
