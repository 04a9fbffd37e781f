/* Finds the steps and drifts in many series at once, with one rate of false alarms for all of them. */
#pragma once

#include "analyzer/history/series.h"

void change_points_find(struct series *all, size_t count);
