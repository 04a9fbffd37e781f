/* The stand-in for hyperfine. It takes its own name as argv[0] and returns an exit status. */
#pragma once

int hyperfine_main(int argc, char **argv);
