/* Takes the place of this folder on processors other than x86-64, where there is never a scanner. */
#include "companion/scan/scanner.h"

Scanner *scanner_open(const char *directory G_GNUC_UNUSED, uint64_t run_id G_GNUC_UNUSED,
                      const char *root G_GNUC_UNUSED)
{
    return NULL;
}

void scanner_start(Scanner *scanner G_GNUC_UNUSED, RunWatch *watch G_GNUC_UNUSED)
{
}

void scanner_step(Scanner *scanner G_GNUC_UNUSED, RunWatch *watch G_GNUC_UNUSED)
{
}

void scanner_close(Scanner *scanner G_GNUC_UNUSED, RunWatch *watch G_GNUC_UNUSED)
{
}
