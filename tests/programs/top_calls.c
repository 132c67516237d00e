/*
 * Call paths with known figures. With a FIFO as its argument it then obeys the letters written there:
 * a allocates, f forks a child that allocates, x runs this program in a child, and q quits.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline, noclone))

static void *volatile kept;

APART static void churn(int count)
{
    for (int i = 0; i < count; i++) {
        kept = malloc(10); /* CHURN */
        free(kept);
    }
}

APART static void descend(int depth)
{
    if (depth)
        descend(depth - 1); /* AGAIN */
    churn(100);             /* LEVEL */
    kept = NULL;
}

static void obey(const char *program, int commands)
{
    for (char letter = 0; read(commands, &letter, 1) == 1 && letter != 'q';) {
        for (int i = 0; letter == 'a' && i < 2000; i++)
            kept = malloc(8); /* ASKED */
        if ((letter == 'f' || letter == 'x') && fork() == 0) {
            if (letter == 'x')
                execl(program, program, NULL);
            churn(50); /* FORKED */
            _exit(0);
        }
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    churn(700);             /* DIRECT */
    descend(2);             /* NESTED */
    kept = malloc(1 << 20); /* 日本語 BIG */
    free(kept);
    kept = strdup(argv[0]); /* COPY */
    if (argc > 1)
        obey(argv[0], open(argv[1], O_RDONLY));
    return 0;
}
