/* The tutorial's program: prints how many different words its standard input has. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 65536 };

static struct entry {
    struct entry *next;
    char word[64];
} * table[BUCKETS];

static unsigned hash(const char *word)
{
    unsigned sum = 0;
    for (; *word; word++)
        sum = sum * 31 + (unsigned char)*word;
    return sum % BUCKETS;
}

/* Returns 1 if the word is new. */
static int insert(const char *word)
{
    struct entry **bucket = &table[hash(word)];
    for (struct entry *entry = *bucket; entry; entry = entry->next)
        if (strcmp(entry->word, word) == 0)
            return 0;
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        abort();
    memcpy(entry->word, word, strlen(word) + 1);
    entry->next = *bucket;
    *bucket = entry;
    return 1;
}

int main(void)
{
    char word[64];
    int count = 0;
    while (scanf("%63s", word) == 1)
        count += insert(word);
    printf("%d\n", count);
    return 0;
}
