/* The observer behind --profile-wait. */
#pragma once

#include "launcher/sampler/collector.h"
#include "launcher/session/session.h"

/* Attaches it to the session, if the options ask for it, with two streams beside that of `first`. */
void wait_observer_attach(struct session *session, struct collector *first);
