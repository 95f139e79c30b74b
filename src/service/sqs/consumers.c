#include "service/sqs/consumers.h"

#include "base/memory.h"
#include "base/thread.h"
#include "data/json_tree.h"
#include "service/sqs/consumer.h"

typedef struct ListenerThread {
    struct ListenerThread *next;
    Service *service;
    json_t *row; /* its transfer's id and revision */
    Cancel cancel;
    pthread_t thread;
    atomic_bool is_done;
} ListenerThread;

static void *run(void *context) {
    ListenerThread *listener = context;
    listener_run(listener->service, tree_text(listener->row, "id"), &listener->cancel);
    listener->is_done = true;
    return NULL;
}

static bool start(Listeners *listeners, Service *service, const json_t *row, Error *error) {
    ListenerThread *listener = NEW(ListenerThread);
    *listener = (ListenerThread){listeners->first, service, .row = json_deep_copy(row)};
    if (thread_start(&listener->thread, run, listener, error)) {
        listeners->first = listener;
        return true;
    }
    json_decref(listener->row);
    free(listener);
    return false;
}

static void remove_at(ListenerThread **link) {
    ListenerThread *listener = *link;
    pthread_join(listener->thread, NULL);
    *link = listener->next;
    json_decref(listener->row);
    free(listener);
}

/* Returns whether it was there. */
static bool take_out(json_t *rows, const json_t *row) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_equal(json_array_get(rows, i), row))
            return json_array_remove(rows, i) == 0;
    return false;
}

/* Without a tick to come, the transfer is disabled or its schedule has ended. */
bool listeners_tend(Listeners *listeners, Service *service, Database *db, Error *error) {
    json_t *wanted = json_array();
    bool ok =
        !service_leads(service) ||
        DB_OBJECTS(
            db, wanted, error,
            "SELECT id, queue_revision FROM configs WHERE queue_revision IS NOT NULL AND next_run_time IS NOT NULL");
    for (ListenerThread **link = &listeners->first; ok && *link;) {
        if (!take_out(wanted, (*link)->row))
            cancel_request(&(*link)->cancel);
        if ((*link)->is_done)
            remove_at(link);
        else
            link = &(*link)->next;
    }
    for (size_t i = 0; ok && i < json_array_size(wanted); i++)
        ok = start(listeners, service, json_array_get(wanted, i), error);
    json_decref(wanted);
    return ok;
}

void listeners_stop(Listeners *listeners) {
    for (ListenerThread *listener = listeners->first; listener; listener = listener->next) {
        cancel_request(&listener->cancel);
        service_wake(listener->service);
    }
    while (listeners->first)
        remove_at(&listeners->first);
}
