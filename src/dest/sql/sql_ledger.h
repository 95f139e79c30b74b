/* The ledger as tables of the schema _dray, for every driver that runs SQL. */
#pragma once

#include "dest/ledger/ledger.h"

extern const LedgerOperations SQL_LEDGER;
