// Ends while a thread sleeps whose closure is all that holds a block.
#include <atomic>
#include <memory>
#include <thread>
#include <unistd.h>

static std::atomic<bool> is_started;

struct Worker {
    std::unique_ptr<char[]> buffer;

    __attribute__((noinline)) void operator()() const
    {
        for (is_started = true;;)
            pause();
    }
};

int main()
{
    std::thread(Worker{std::make_unique<char[]>(500000)}).detach();
    while (!is_started)
        usleep(1000);
}
