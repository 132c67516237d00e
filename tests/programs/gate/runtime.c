/* Frees all that it can. What is left belongs to the C library. */
#include <locale.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void *greet(void *unused)
{
    time_t now = time(NULL);
    printf("%s %d %s\n", strerror(12345), localtime(&now)->tm_year, ctime(&now));
    return unused;
}

int main(void)
{
    setlocale(LC_ALL, "C.UTF-8");
    setenv("GREETING", "hello", 1);
    pthread_t thread;
    pthread_create(&thread, NULL, greet, NULL);
    pthread_join(thread, NULL);
    greet(getpwuid(0));
    return getchar() != EOF;
}
