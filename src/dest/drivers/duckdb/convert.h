/* Converts a column's stored values to another type. Any thread. */
#pragma once

#include "data/schema.h"

/* Appends an expression for the column's values as `to`, once duck_can_convert has found that they survive. */
void duck_append_conversion(const Field *from, const Field *to, Buffer *sql);
