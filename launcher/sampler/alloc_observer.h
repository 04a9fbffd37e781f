/* The observer that `--profile-alloc` adds to a run. */
#pragma once

#include "launcher/sampler/collector.h"

/* Does nothing without the option. The streams are beside `first`. */
void alloc_observer_attach(struct session *session, struct collector *first);
