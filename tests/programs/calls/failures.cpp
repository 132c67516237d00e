// Fails in operator new. With an argument, only a plain new fails, once a letter has come on standard input.
#include <cstdio>
#include <new>

struct alignas(64) Wide {
    char bytes[64];
};

static volatile std::size_t huge = 1000000000000000;
static void *volatile kept;
static int handler_calls;

static void give_up()
{
    handler_calls++;
    throw std::bad_alloc();
}

template <typename Work> static void attempt(Work work)
{
    try {
        work();
    } catch (const std::bad_alloc &) {
        std::puts("thrown");
    }
}

int main(int argc, char **)
{
    if (argc > 1) {
        std::puts("ready");
        std::fflush(stdout);
        std::getchar();
        kept = new char[huge]; // fatal
        return 0;
    }
    kept = new (std::nothrow) char[huge];      // FAILS 1 1000000000000000
    kept = new (std::nothrow) Wide[huge / 64]; // FAILS 1 1000000000000000
#ifndef NO_THROW
    attempt([] { kept = new char[huge]; });      // FAILS 1 1000000000000000 throws
    attempt([] { kept = new Wide[huge / 64]; }); // FAILS 1 1000000000000000 throws
    std::set_new_handler(give_up);
    attempt([] { kept = operator new(huge); }); // FAILS 1 1000000000000000 throws
#endif
    delete static_cast<int *>(kept = new int);
    std::printf("%d\n", handler_calls);
}
