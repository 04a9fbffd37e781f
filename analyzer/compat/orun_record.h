/* A run as orun's line of JSON. */
#pragma once

#include "analyzer/recording/model.h"
#include "analyzer/render/json/values.h"

/* `ocaml_config` is what `ocamlc -config` printed, and `environment` ends with NULL.
 * Appends to `notes` the reason for each figure that is missing. Returns a new reference. */
json_t *orun_record(const struct run *run, const string_list *command, const char *ocaml_config,
                    char *const *environment, string_list *notes);
