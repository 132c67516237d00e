/* The log's name: choosing one, and opening it again safely. Call these inside deep_run(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Creates a new, private file and returns its descriptor, or a negative errno value. */
int log_path_create(const char *program_name);

/* Opens the file again if its name still leads to it, or returns a negative number. */
int log_path_reopen(void);

void log_path_remove(void);

const char *log_path(void);

/* Before root becomes `uid`: makes a folder where the programs that it then runs can put their logs. */
void log_path_prepare_for_user(uint32_t uid);
