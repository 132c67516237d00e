/* Loses enough small blocks of one size for a pool to be advised, were they in use. */
#include <stdlib.h>

static void *volatile block;

int main(void)
{
    for (int i = 0; i < 120000; i++)
        block = malloc(40);
}
