// Ends with containers that are partly used, with equal strings, and with a cycle. With an argument, it first
// waits for that file, and shrinks its buffers if there is another.
#include <cstdlib>
#include <memory>
#include <string>
#include <unistd.h>
#include <unordered_map>
#include <vector>

struct Service {
    std::unordered_map<int, std::string> names;
    std::vector<std::vector<char>> outputs;
    std::vector<std::string> lines;
    std::vector<char *> records;
};

struct Peer {
    std::shared_ptr<Peer> other;
};

Service *service;

int main(int argc, char **argv)
{
    service = new Service;
    service->outputs.resize(100);
    service->lines.resize(100);
    for (auto &output : service->outputs) {
        output.assign(200000, 'x'); // output
        output.resize(1000);
        if (argc > 2)
            output.shrink_to_fit();
    }
    for (auto &line : service->lines) {
        line.assign(9999, 'x'); // line
        line.resize(999);
    }
    for (int id = 0; id < 1000; id++) {
        std::string name(199, char('a' + id % 10)); // name
        service->names.emplace(id, std::move(name));
        auto *record = static_cast<char *>(calloc(1, 1000)); // record
        record[99] = char(1 + id % 100);
        service->records.push_back(record);
    }
    for (int id = 0; id < 100; id++) {
        auto peer = std::make_shared<Peer>();
        peer->other = std::make_shared<Peer>();
        peer->other->other = peer;
    }
    while (argc > 1 && access(argv[1], F_OK) != 0) {
        std::string request(100, 'x');
        usleep(request.size() * 10);
    }
}
