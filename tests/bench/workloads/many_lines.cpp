// One unit of a large program. All of it is local, so copies link together, and each runs before main().
#include <map>
#include <utility>
#include <vector>

namespace
{

template <int N> struct Item {
    char bytes[N + 1];
};

template <int N> __attribute__((noinline)) void use_containers()
{
    std::vector<Item<N>> items(3);
    std::map<int, Item<N>> by_number;
    by_number[N] = items[0];
    __asm__ volatile("" : : "r"(items.data()), "r"(&by_number) : "memory");
}

template <int... N> bool use_all(std::integer_sequence<int, N...>)
{
    (use_containers<N>(), ...);
    return true;
}

const bool has_run = use_all(std::make_integer_sequence<int, 50>());

} // namespace
