// Makes one blocking call, named by its argument, and says whether anything disturbed it.
// It ends with a byte on standard input; sigsuspend ends with SIGUSR1, and the sleep with SIGALRM.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_signalled;
void *mapped_libc;

static void note_signal(int number)
{
    is_signalled = number;
}

static void wait_in_handler(int number)
{
    char byte = (char)number;
    is_signalled = read(STDIN_FILENO, &byte, 1) == 1;
}

static int wait_in(const char *call)
{
    char byte = 0;
    sigset_t none;
    sigemptyset(&none);
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    if (strcmp(call, "sleep") == 0)
        return nanosleep(&(struct timespec){.tv_sec = 600}, NULL) == -1 && errno == EINTR && is_signalled &&
               (errno = EDOM);
    if (strcmp(call, "poll") == 0)
        return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 100000) == 1;
    if (strcmp(call, "epoll") == 0)
        return epoll_pwait(epoll, &event, 1, 100000, &none) == 1;
    if (strcmp(call, "sigsuspend") == 0)
        return sigsuspend(&none) == -1 && errno == EINTR && is_signalled && (errno = EDOM);
    if (strcmp(call, "handler") == 0)
        return raise(SIGUSR2) == 0 && is_signalled;
    return read(STDIN_FILENO, &byte, 1) == 1;
}

/* As a library that prints backtraces does. The copy lands just below the real one. */
static void map_libc_as_data(void)
{
    Dl_info libc;
    int fd = dladdr((void *)puts, &libc) ? open(libc.dli_fname, O_RDONLY) : -1;
    if (fd >= 0)
        mapped_libc = mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
}

int main(int argc, char **argv)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    signal(SIGUSR1, note_signal);
    signal(SIGALRM, note_signal);
    signal(SIGUSR2, wait_in_handler);
    map_libc_as_data();
    puts("ready");
    fflush(stdout);
    errno = EDOM;
    int is_sound = wait_in(argv[argc - 1]) && *(volatile int *)&errno == EDOM;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    puts(is_sound && sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM) ? "undisturbed"
                                                                                 : "disturbed");
    return 0;
}
