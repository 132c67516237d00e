// Scenarios made of the standard containers. A name starts with the verdict that is due.
#include "scenario.h"

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

static void grow_vector(size_t other_rounds)
{
    std::vector<long> history;
    for (size_t round = 0; round < 100; round++) {
        for (size_t i = 0; i < 45000 * size_factor; i++)
            history.push_back(static_cast<long>(i)); // BLAME leak-vector leak-vector-alone
        serve(other_rounds);
        pause_ms(5 - 5 * other_rounds);
    }
    touch(history.data(), 1);
}

struct Node {
    std::shared_ptr<Node> peer;
    char text[400];
};

static void cycles()
{
    for (size_t round = 0; round < 100; round++) {
        for (size_t i = 0; i < 1000 * size_factor; i++) {
            auto node = std::make_shared<Node>(); // BLAME leak-cycles
            node->peer = i % 4 ? nullptr : node;
        }
        serve(1);
    }
}

static void cycles_in_threads()
{
    std::thread other(cycles);
    cycles();
    other.join();
}

static void purged_map()
{
    struct Session {
        char state[200];
    };
    std::map<size_t, Session> sessions;
    for (size_t i = 0; i < 160000 * size_factor; i++)
        sessions.emplace(i, Session{}); // BLAME fragmentation-map
    for (auto entry = sessions.begin(); entry != sessions.end();)
        entry = entry->first % 12 ? sessions.erase(entry) : std::next(entry);
    serve(100);
}

static void bounded_queue()
{
    std::deque<std::string> recent;
    for (size_t i = 0; i < 36000 * size_factor; i++) {
        recent.emplace_back(2000, 'x'); // BLAME plateau-deque
        if (recent.size() > 14000 * size_factor)
            recent.pop_front();
        if (i % (240 * size_factor) == 0)
            serve(1);
    }
}

static void regrown_vectors()
{
    for (size_t i = 0; i < 200000 * size_factor; i++) {
        std::vector<int> fields;
        for (int j = 0; j < 40; j++)
            fields.push_back(j); // BLAME churn-vectors
        touch(fields.data(), 1);
    }
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {
        {"leak-vector", [] { grow_vector(1); }},
        {"leak-vector-alone", [] { grow_vector(0); }},
        {"leak-cycles", cycles_in_threads},
        {"fragmentation-map", purged_map},
        {"plateau-deque", bounded_queue},
        {"churn-vectors", regrown_vectors},
    };
    return scenario_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
