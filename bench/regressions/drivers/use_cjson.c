/* Parses a list of records, lists their fields, and prints each record. */
#include "cJSON.h"

#include <stdio.h>
#include <stdlib.h>

static char text[1 << 20];

static void print_in_pages(cJSON *records)
{
    cJSON *page = cJSON_CreateArray(), *record;
    int count = 0;
    cJSON_ArrayForEach(record, records)
    {
        cJSON_AddItemReferenceToArray(page, record);
        if (++count % 40 == 0) {
            free(cJSON_PrintUnformatted(page));
            cJSON_Delete(page);
            page = cJSON_CreateArray();
        }
    }
    cJSON_Delete(page);
}

static void list_names(cJSON *records)
{
    cJSON *names = cJSON_CreateArray(), *record;
    cJSON_ArrayForEach(record, records)
        cJSON_AddItemToArray(names, cJSON_Duplicate(cJSON_GetObjectItem(record, "name"), 0));
    cJSON_Delete(names);
}

int main(int argc, char **argv)
{
    if (!fread(text, 1, sizeof text - 1, fopen(argv[argc - 1], "r")))
        return 1;
    for (int round = 0; round < 20; round++) {
        cJSON *records = cJSON_Parse(text);
        list_names(records);
        print_in_pages(records);
        cJSON_Delete(records);
    }
}
