/* Prints the nanoseconds that one region's begin and end take together. */
#include <assay/region.h>

#include <stdio.h>
#include <time.h>

enum { PAIRS = 2000000 };

int main(void)
{
    struct timespec begin;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &begin);
    for (int i = 0; i < PAIRS; i++) {
        assay_region_begin("solve");
        assay_region_end("solve");
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n",
           ((double)(end.tv_sec - begin.tv_sec) * 1e9 + (double)(end.tv_nsec - begin.tv_nsec)) / PAIRS);
    return 0;
}
