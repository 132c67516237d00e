/* Chooses among a process's scans, and ties their stacks to those of its pass. */
#pragma once

#include "analyzer/load/pass.h"

/* The pass must have come to the process's end, or to that of the range, and outlive the result's `late`. */
ProcessScans scan_reader_read(const Pass *pass, const LogProcess *process);
