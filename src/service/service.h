/* What all parts of the service share: its home, settings, clock and database. A command that works on a home where no
 * service runs has one too, which starts no threads. Any thread. */
#pragma once

#include "service/state.h"

/* Creates the home, its key and its database as need be. */
MUST_CHECK bool service_open(const ServiceOptions *options, Service **service, Error *error);

/* Accepts NULL. */
void service_close(Service *service);

/* Lends a connection to the database. Giving back NULL does nothing. */
MUST_CHECK bool service_connect(Service *service, Database **db, Error *error);
void service_disconnect(Service *service, Database *db);

/* Whether this is the one replica that sends notifications and listens to queues. */
static inline bool service_leads(const Service *service) {
    return !service->options.database || clock_steady() < service->leads_until;
}

/* Where the key of the secrets lies, for the caller to free. */
char *service_key_path(const ServiceOptions *options);

/* The time that schedules, runs and retries go by. */
int64_t service_now(Service *service);

/* Tells the service's threads that the database may hold work for them. */
void service_wake(Service *service);

/* Returns when there has been a waking since *seen, which it updates, or else after a second at most: other processes
 * change the database too, and time passes. */
void service_wait(Service *service, uint64_t *seen);

/* The project's external id, which is generated on first use and never changes. */
MUST_CHECK bool project_external_id(Database *db, const char *project, Arena *arena, const char **id, Error *error);
