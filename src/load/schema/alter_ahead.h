/* Where a change of a table locks its readers out until the commit, it is committed by itself, ahead of the rows. The
 * group is first read without being written, so that no column comes from an object that then fails. The run's thread.
 */
#pragma once

#include "load/read/group_check.h"

/* Sets *is_wanted if the evolving schema changes a table that others may be reading, and the old rows survive that. */
MUST_CHECK bool alter_ahead_is_wanted(const Evolution *evolution, bool *is_wanted, Error *error);

/* Reads and judges the group as an attempt would. */
MUST_CHECK bool alter_ahead_validate(LoadRun *run, Group *group, Evolution *evolution, GroupOutcome *group_outcome,
                                     Error *error);
