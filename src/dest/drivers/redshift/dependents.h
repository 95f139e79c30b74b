/* Redshift drops no column that an ordinary view uses, and a column is retyped by dropping it. So those views, and the
 * ones on top of them, are dropped and made again in the same transaction. Late-binding views never stand in the way.
 */
#pragma once

#include "dest/drivers/redshift/redshift.h"

/* Appends, in the dialect, the statements that go before and after a change. The latter also give a retyped column its
 * grants back. Fails with ERROR_TABLE if there is such a view, and dray's user could not see all of its grants. */
MUST_CHECK bool redshift_plan_dependents(Destination *destination, const TableState *table, const Reshaping *reshaping,
                                         Buffer *before, Buffer *after, Error *error);
