/* Turns what a shim sent into records. */
#pragma once

#include "launcher/session/session.h"

/* Offers the message to the observers, and records it if none keeps it and a shim may send its type. */
void message_handle(struct session *session, const wire_value *body);
