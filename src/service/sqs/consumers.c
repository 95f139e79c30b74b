#include "service/sqs/consumers.h"

#include "base/memory.h"
#include "base/thread.h"
#include "data/json_tree.h"
#include "service/sqs/consumer.h"

typedef struct ConsumerThread {
    struct ConsumerThread *next;
    Service *service;
    json_t *row; /* its transfer's id and revision */
    Cancel cancel;
    pthread_t thread;
    atomic_bool is_done;
} ConsumerThread;

static void *run(void *context) {
    ConsumerThread *consumer = context;
    consumer_run(consumer->service, tree_text(consumer->row, "id"), &consumer->cancel);
    consumer->is_done = true;
    return NULL;
}

static bool start(Consumers *consumers, Service *service, const json_t *row, Error *error) {
    ConsumerThread *consumer = NEW(ConsumerThread);
    *consumer = (ConsumerThread){consumers->first, service, .row = json_deep_copy(row)};
    if (thread_start(&consumer->thread, run, consumer, error)) {
        consumers->first = consumer;
        return true;
    }
    json_decref(consumer->row);
    free(consumer);
    return false;
}

static void remove_at(ConsumerThread **link) {
    ConsumerThread *consumer = *link;
    pthread_join(consumer->thread, NULL);
    *link = consumer->next;
    json_decref(consumer->row);
    free(consumer);
}

/* Returns whether it was there. */
static bool take_out(json_t *rows, const json_t *row) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_equal(json_array_get(rows, i), row))
            return json_array_remove(rows, i) == 0;
    return false;
}

/* Without a tick to come, the transfer is disabled or its schedule has ended. */
bool consumers_tend(Consumers *consumers, Service *service, Database *db, Error *error) {
    json_t *wanted = json_array();
    bool ok =
        !service_leads(service) ||
        DB_OBJECTS(
            db, wanted, error,
            "SELECT id, queue_revision FROM configs WHERE queue_revision IS NOT NULL AND next_run_time IS NOT NULL");
    for (ConsumerThread **link = &consumers->first; ok && *link;) {
        if (!take_out(wanted, (*link)->row))
            cancel_request(&(*link)->cancel);
        if ((*link)->is_done)
            remove_at(link);
        else
            link = &(*link)->next;
    }
    for (size_t i = 0; ok && i < json_array_size(wanted); i++)
        ok = start(consumers, service, json_array_get(wanted, i), error);
    json_decref(wanted);
    return ok;
}

void consumers_stop(Consumers *consumers) {
    for (ConsumerThread *consumer = consumers->first; consumer; consumer = consumer->next) {
        cancel_request(&consumer->cancel);
        service_wake(consumer->service);
    }
    while (consumers->first)
        remove_at(&consumers->first);
}
