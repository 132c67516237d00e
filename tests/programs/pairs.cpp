// Each marked line makes a block, then one of twice the size, and frees the first. Only one is a growing
// buffer.
#include <cstdlib>
#include <vector>

static void *volatile arguments[2];
static volatile int count = 2;

int main()
{
    for (int request = 0; request < 2000; request++) {
        for (int i = 0; i < count; i++)
            arguments[i] = malloc(32 << i); // UNRELATED
        for (int i = 0; i < count; i++)
            free(arguments[i]);
        std::vector<int> values;
        for (int i = 0; i < count; i++)
            values.push_back(i); // VECTOR
        arguments[0] = values.data();
    }
}
