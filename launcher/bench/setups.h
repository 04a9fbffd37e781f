/* Interleaved commands have all their setups run first, so one that changes shared state, as 'git switch
 * {branch}' does, would be undone by the next. */
#pragma once

#include "launcher/bench/command.h"

/* Whether two commands differ in nothing but their setup, so that they cannot be interleaved. */
bool setups_alone_differ(const bench_command_list *commands);

/* Once they have run: whether the setups differ, and one of them names no file that only its command uses. */
bool setups_may_clash(const bench_command_list *commands);
