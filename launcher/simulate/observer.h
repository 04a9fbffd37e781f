/* --simulate: runs the command under Valgrind, and records how many instructions each function ran. */
#pragma once

#include "launcher/session/observer.h"

extern const struct observer simulation_observer;
