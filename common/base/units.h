/* Quantities as people read them, to three significant digits. */
#pragma once

/* Returned by value, so that a call can be an argument: printf("%s", human_ns(t).text). */
struct human {
    char text[32];
};

struct human human_ns(double ns);       /* "294 ms", "2m 05s" */
struct human human_bytes(double bytes); /* "9.30 MiB" */
struct human human_count(double count); /* "1,890", "12.3 M" */
