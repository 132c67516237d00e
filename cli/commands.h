/*
 * The subcommands, one file each. Each returns the exit status. Its argv[0] is "heapprof NAME", which is
 * what argp should call it.
 */
#pragma once

int run_main(int argc, char **argv);
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int annotate_main(int argc, char **argv);
int view_main(int argc, char **argv);
int export_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int check_main(int argc, char **argv);
int replay_main(int argc, char **argv);
int top_main(int argc, char **argv);
int cargo_heapprof_main(int argc, char **argv);
int cargo_runner_main(int argc, char **argv);
