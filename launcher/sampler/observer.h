/* The observer that turns `assay run` into `assay run --profile`. */
#pragma once

#include "launcher/session/observer.h"

extern const struct observer sampling_observer;
