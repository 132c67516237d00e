/* Has the player that it names free 64 MiB and then idle for a day. Prints its peak and late RSS in MiB. */
#include "analyzer/simulate/steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BLOCKS = 1024, BLOCK_BYTES = 64 << 10 };

static int sockets[2];

static void send_step(StepKind kind, uint32_t index, uint64_t value)
{
    Step step = {kind, index, value};
    if (write(sockets[0], &step, sizeof step) != sizeof step)
        abort();
}

int main(int argc, char **argv)
{
    if (argc != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        return 1;
    if (fork() == 0) {
        dup2(sockets[1], STDIN_FILENO);
        close(sockets[0]);
        execl(argv[1], argv[1], "0", (char *)NULL);
        return 1;
    }
    close(sockets[1]);
    for (uint32_t slot = 0; slot < BLOCKS; slot++) {
        send_step(STEP_ALLOCATE, slot, BLOCK_BYTES);
        send_step(STEP_TOUCH, slot, BLOCK_BYTES);
    }
    for (uint32_t slot = 0; slot < BLOCKS; slot++)
        send_step(STEP_FREE, slot, 0);
    send_step(STEP_CLOCK, 0, (uint64_t)86400 * 1000000000);
    send_step(STEP_MEASURE, 1, 0);
    shutdown(sockets[0], SHUT_WR);
    PlayerAnswer answer;
    if (recv(sockets[0], &answer, sizeof answer, MSG_WAITALL) != sizeof answer)
        return 1;
    printf("%d %d\n", (int)(answer.peak_rss_bytes >> 20), (int)(answer.late_rss_bytes >> 20));
    return 0;
}
