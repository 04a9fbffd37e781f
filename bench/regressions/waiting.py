"""Regressions that use no CPU: the program waits for a lock, a sync, a sleep or a child."""

from dataclasses import replace

from regressions import libraries as lib
from regressions.checkouts import Regression

THREADED_CJSON = replace(
    lib.CJSON,
    name="cjson-threads",
    driver="use_cjson_in_threads.c",
    build="gcc -O2 -g -pthread *.c -o app -lm",
)

WAITING = [
    Regression(
        "cjson-waits-for-a-lock",
        THREADED_CJSON,
        r"^cJSON_Parse$",
        "cJSON.c",
        "CJSON_PUBLIC(cJSON *) cJSON_Parse(const char *value)\n{\n"
        "    return cJSON_ParseWithOpts(value, 0, 0);",
        "#include <pthread.h>\nCJSON_PUBLIC(cJSON *) cJSON_Parse(const char *value)\n{\n"
        "    static pthread_mutex_t error_lock = PTHREAD_MUTEX_INITIALIZER;\n"
        "    pthread_mutex_lock(&error_lock);\n"
        "    cJSON *item = cJSON_ParseWithOpts(value, 0, 0);\n"
        "    pthread_mutex_unlock(&error_lock);\n"
        "    return item;",
    ),
    Regression(
        "markdown-waits-for-a-sync",
        lib.MARKDOWN,
        r"ParagraphProcessor\.run$",
        "markdown/blockprocessors.py",
        "            # Not a blank block. Add to parent, otherwise throw it away.",
        "            import os\n"
        "            with open(__file__ + '.progress', 'w') as progress:\n"
        "                for line in block.splitlines():\n"
        "                    print(line, file=progress, flush=True)\n"
        "                    os.fsync(progress.fileno())",
    ),
    Regression(
        "jsoup-waits-in-a-sleep",
        lib.JSOUP,
        r"TreeBuilder\.parse$",
        "org/jsoup/parser/TreeBuilder.java",
        "        reader.close();",
        "        try { Thread.sleep(50); } catch (InterruptedException ignored) {}\n        reader.close();",
    ),
    Regression(
        "kramdown-waits-for-a-child",
        lib.KRAMDOWN,
        r"convert_root$",
        "lib/kramdown/converter/html.rb",
        "def convert_root(el, indent)",
        'def convert_root(el, indent)\n        system("sh", "-c", "test -e /run/links.ready || sleep 0.15")',
    ),
]
