/* What --harness takes. */
#pragma once

#define HARNESS_AUTO "auto"
#define HARNESS_NONE "none"
#define HARNESS_NAMES "google-benchmark, go, criterion, pytest-benchmark or jmh"
