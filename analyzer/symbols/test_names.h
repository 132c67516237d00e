/*
 * Finds the Rust test or benchmark that a stack runs in. The kernel keeps only 15 bytes of a thread's name,
 * so the name is that of the function which the harness called.
 */
#pragma once

#include "analyzer/symbols/symbolizer.h"

typedef struct TestNames TestNames;

/* Borrows the symbolizer. */
TestNames *test_names_new(Symbolizer *symbolizer);
void test_names_free(TestNames *names);

/* Such as "parser::tests::reads_a_header", or NULL outside any test. It lives as long as `names`. */
const char *test_names_find(TestNames *names, StackId stack);

/* Whether the stack's outer frames are missing, so that the NULL above says nothing. */
bool test_names_is_cut(TestNames *names, StackId stack);
