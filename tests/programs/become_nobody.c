// Usage: become_nobody COMMAND... Gives up root and its directory, as a service does, and runs the command.
#include <grp.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 2 || chdir("/") != 0 || setgroups(0, NULL) != 0 || setgid(65534) != 0 || setuid(65534) != 0)
        return 2;
    execv(argv[1], argv + 1);
    return 127;
}
