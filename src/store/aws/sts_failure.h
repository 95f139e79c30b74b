/* Turns a failed AssumeRole into an Error that gives the cause and the remedy, and never a secret. Any thread. */
#pragma once

#include "store/aws/role.h"

/* For a call that brought no keys. The message is a clause, and `retry` is set for what may be chance. */
void sts_explain(const Role *role, Caller *caller, const HttpCall *call, Error *error);
