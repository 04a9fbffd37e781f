/* hyperfine's spellings, which mean something else to bench, or nothing. */
#pragma once

/* Warns of each on the command line, and names what to write. It changes nothing. */
void habits_warn(int argc, char **argv);
