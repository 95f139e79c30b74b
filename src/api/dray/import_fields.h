/* Turns a TransferConfig as Google shows it into the fields of a transfer that reads files as it did. Any thread. */
#pragma once

#include "api/call.h"

/* Gives a new object, even on failure. Appends a sentence to `notes` for each thing that it leaves behind. The
 * transfer is disabled, and has no secret that is only a mask. */
MUST_CHECK bool import_read_fields(json_t *exported, json_t **fields, json_t *notes, Arena *arena, Error *error);

/* Sets the parameters that `given` has; a null unsets one. Any credentials replace all that there were, but for a
 * secret alone, which completes the key. */
void import_override(json_t *params, json_t *given);

/* Fills in DTS's defaults, where dray's differ and nothing is set. */
void import_pin_defaults(json_t *params);

/* Whether the text, which may be NULL, only stands in for a key or a secret. */
bool import_is_mask(const char *text);

bool import_has_credentials(const json_t *params);

/* The parameter's value in its one spelling, or NULL if it is unset or wrong. The keys must not be aliases. */
const char *import_parameter(const json_t *params, ParameterId id, Arena *arena);

void import_note(json_t *notes, const char *format, ...) PRINTF_LIKE(2, 3);
