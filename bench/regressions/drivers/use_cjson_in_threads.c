/* Parses a list of records in two threads at once. */
#include "cJSON.h"

#include <pthread.h>
#include <stdio.h>

static char text[1 << 20];

static void *parse_all(void *unused)
{
    for (int round = 0; round < 60; round++)
        cJSON_Delete(cJSON_Parse(text));
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t other;
    if (!fread(text, 1, sizeof text - 1, fopen(argv[argc - 1], "r")) ||
        pthread_create(&other, NULL, parse_all, NULL) != 0)
        return 1;
    parse_all(NULL);
    return pthread_join(other, NULL);
}
