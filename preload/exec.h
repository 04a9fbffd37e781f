/* The stand-ins for the functions that start a program. */
#pragma once

/* execve, for a program that calls it through `syscall`. */
int exec_program(const char *path, char *const argv[], char *const envp[]);
