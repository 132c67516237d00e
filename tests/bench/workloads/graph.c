/*
 * Usage: graph BLOCKS [waits]. Ends with so many blocks of 96 bytes: a table of lists, whose nodes link at
 * random too. If it waits, it ends with its input.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LISTS = 1 << 16 };

typedef struct Node {
    struct Node *next;
    struct Node *other;
    char text[80];
} Node;

Node *lists[LISTS];

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    unsigned seed = 1;
    for (long id = 0; id < count; id++) {
        Node *node = malloc(sizeof *node);
        if (!node)
            return 1;
        *node = (Node){lists[id % LISTS], id % 4 ? NULL : lists[rand_r(&seed) % LISTS], ""};
        memset(node->text, 'a' + (int)(id % 26), sizeof node->text);
        lists[id % LISTS] = node;
    }
    while (argc > 2 && getchar() != EOF)
        continue;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    printf("%ld.%09ld\n", (long)now.tv_sec, now.tv_nsec);
}
