// Makes 1000 arrays for each letter of standard input, and answers with a line.
#include <cstdio>

char *volatile kept;

int main()
{
    do {
        for (int i = 0; i < 1000; i++) {
            kept = new char[48]; // array
            delete[] kept;
        }
        std::puts("done");
        std::fflush(stdout);
    } while (std::getchar() != EOF);
}
