/* Words for a value that does not fit its column: why not, and which setting would let it in. */
#pragma once

#include "data/spelling.h"
#include "format/table/observations.h"

/* Appends the beginning of users' text, in quotes and safe to show. */
void value_error_quote(Text text, Buffer *out);

/* `evidence` is that of this value alone. The remedy has no full stop, so that another may follow. */
void value_error_explain(const Field *field, Text text, Evidence evidence, Buffer *reason, Buffer *remedy);

/* The same for a value that has two readings. */
void value_error_explain_doubt(const Field *field, Text text, Doubt doubt, Buffer *reason, Buffer *remedy);

/* Appends the advice, without a full stop, to name how values of a numeric or temporal type are written. */
void value_error_advise_setting(Type type, Buffer *remedy);
