/* The observer that turns `assay run` into `assay run --profile`. */
#pragma once

#include "launcher/sampler/perf_source.h"
#include "launcher/session/session.h"

extern const struct observer sampling_observer;

/* Attaches one more stream of samples to the session, of tasks or CPUs that are not the launcher's own. */
MUST_CHECK bool sampling_attach(struct session *session, uint32_t stream,
                                const struct perf_settings *settings, const struct counter_target *targets,
                                size_t target_count, struct error *err);
