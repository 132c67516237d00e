// Keeps 400 KiB more for each letter that it reads, in a large table or in a list, as its argument says.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 1 << 20, PER_LETTER = 1000 };

typedef struct Entry {
    struct Entry *next;
    char text[400];
} Entry;

Entry **table, *list;

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    setvbuf(stdout, NULL, _IONBF, 0);
    table = calloc(MOST, sizeof(void *));
    size_t count = 0;
    for (char order;
         printf("%zu\n", count) && read(STDIN_FILENO, &order, 1) == 1 && count + PER_LETTER <= MOST;) {
        for (int i = 0; i < PER_LETTER; i++, count++) {
            Entry *entry = memset(malloc(sizeof *entry), 'e', sizeof *entry);
            entry->next = list;
            *(strcmp(argv[1], "list") == 0 ? &list : &table[count]) = entry;
        }
    }
    return 0;
}
