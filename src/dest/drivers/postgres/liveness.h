/* Tells a statement that is merely long from one that is stuck. The link's thread. */
#pragma once

#include "dest/drivers/postgres/link.h"

/* Called while the link waits for its server. Now and then it asks, on a second connection, and gives the link's
 * heartbeat a beat unless the session waits for a lock, is idle, or the server does not answer. */
void pg_probe_liveness(const PgLink *link);
