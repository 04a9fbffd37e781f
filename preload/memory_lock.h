/* Keeps the shim's memory out of the program's mlockall. */
#pragma once

/* mlockall, which sets errno. */
int memory_lock_all(int flags);
