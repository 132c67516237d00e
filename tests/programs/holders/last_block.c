/* Loses one block, whose last word is the header of glibc's top chunk. */
#include <stdlib.h>

static void *volatile block;

__attribute__((noinline)) static void lose(void)
{
    block = malloc(40008);
    block = NULL;
}

int main(void)
{
    lose();
}
