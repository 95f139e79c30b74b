/* Which types a column may become. Every step leads towards text, so widening always ends. Any thread. */
#pragma once

#include "format/table/observations.h"
#include "load/params/settings.h"

/* While the column holds no values, or they can be read again. */
TypeSet widenings_when_free(const Field *field);

/* Once it has values, which must also be seen to survive. */
TypeSet widenings_allowed(const Field *field, EvolutionMode evolution_mode);

/* The types that would hold what the evidence saw; none if the field already does. */
TypeSet widenings_wanted(const Field *field, Evidence evidence);
