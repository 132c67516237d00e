/*
 * Counts the words of a generated text. It has three habits that a heap profile makes plain:
 * a copy of every word that is thrown away at once, a buffer that grows by doubling, and a table never freed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_WORDS = 1000000, VOCABULARY = 20000, BUCKETS = 32768, LONGEST_WORD = 16 };

typedef struct Entry {
    struct Entry *next;
    char *word;
    unsigned count;
} Entry;

static Entry *table[BUCKETS];

static void *checked(void *block)
{
    if (!block) {
        perror("word_count");
        exit(EXIT_FAILURE);
    }
    return block;
}

static char *generate_text(void)
{
    char *text = NULL;
    size_t length = 0, capacity = 0;
    for (size_t i = 0; i < TEXT_WORDS; i++) {
        if (length + LONGEST_WORD > capacity) {
            capacity = capacity ? 2 * capacity : 64;
            text = checked(realloc(text, capacity));
        }
        length += (size_t)snprintf(text + length, LONGEST_WORD, "word%zu ", i * 7919 % VOCABULARY);
    }
    return text;
}

static Entry *find_or_add(const char *word)
{
    unsigned hash = 0;
    for (const char *letter = word; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    Entry **bucket = &table[hash % BUCKETS];
    for (Entry *entry = *bucket; entry; entry = entry->next)
        if (strcmp(entry->word, word) == 0)
            return entry;

    Entry *entry = checked(calloc(1, sizeof *entry));
    entry->word = checked(strdup(word));
    entry->next = *bucket;
    return *bucket = entry;
}

int main(void)
{
    char *text = generate_text();
    unsigned words = 0, distinct = 0;
    for (const char *at = text; *at; words++) {
        size_t length = strcspn(at, " ");
        char *word = checked(strndup(at, length));
        if (find_or_add(word)->count++ == 0)
            distinct++;
        free(word);
        at += length + 1;
    }
    printf("%u words, %u distinct\n", words, distinct);
    free(text);
    return EXIT_SUCCESS;
}
