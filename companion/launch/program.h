/* Looks at a program before it starts, for what would keep the recorder out of it. */
#pragma once

/*
 * Returns a sentence on why the loader will not preload into the command, and the remedy; NULL if nothing is
 * in the way, or if the command cannot be found. A script is judged by its interpreter.
 */
char *program_obstacle(const char *command);

/* Returns a sentence on why exec failed with `error_number`, and the remedy. */
char *program_start_problem(const char *command, int error_number);

/* What a shell would exit with: 127 for a program that is missing, 126 for one that cannot run. */
int program_start_status(int error_number);
