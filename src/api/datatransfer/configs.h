/* What making a transfer takes, for the routes that do so. The call's thread. */
#pragma once

#include "api/call.h"

/* That the caller may load into the document's dataset. */
MUST_CHECK bool config_require_dataset(const Call *call, const json_t *document, Error *error);

/* Saves call->config, which has been checked. Called in a transaction. */
MUST_CHECK bool config_store(Call *call, Error *error);

/* Names and stores a new call->config, in its dataset's location, and appends it to the reply. Its intervals count from
 * now unless it has an anchor. Fails with ERROR_NOT_FOUND without the dataset, and ERROR_EXISTS if its id is taken. */
MUST_CHECK bool config_store_new(Call *call, Error *error);
