/* Short names for the compiler's attributes. */
#pragma once

#include "preload/format/hints.h"

#define EXPORTED __attribute__((visibility("default")))

/* On a declaration, this saves a trip through the global offset table. */
#define INTERNAL __attribute__((visibility("hidden")))

/* Any other model can call malloc. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Keeps the compiler from moving memory accesses across it. */
#define COMPILER_BARRIER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
