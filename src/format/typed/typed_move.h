/* The quick way from a typed object's column into the table's: its memory changes hands. Any thread. */
#pragma once

#include "data/column.h"

/* Whether every value is sound, and is a value of the field as it stands or once a decimal is rescaled. */
bool typed_can_move(const Column *from, const Field *to);

/* `to` is empty. Afterwards `from` can only be cleared. */
void typed_move(Column *from, Column *to);
