/* dray serve */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/file.h>
#include <unistd.h>

#include "api/server.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/console.h"
#include "store/aws/settings.h"
#include "transfer/allowed.h"
#include "transfer/events.h"
#include "transfer/home.h"
#include "transfer/notify/notifier.h"
#include "transfer/notify/pubsub.h"
#include "transfer/scheduler.h"
#include "transfer/users.h"

#define LARGEST_SETTING 1000000

typedef struct ServeOptions {
    ServiceOptions service;
    ServerOptions server;
    int64_t drain_seconds;
} ServeOptions;

static bool read_number(const Invocation *invocation, FlagId flag, int64_t least, int64_t *number, Error *error) {
    return invocation_count(invocation, flag, number, error) &&
           ((*number >= least && *number <= LARGEST_SETTING) ||
            FAIL(error, ERROR_USAGE, "--%s is a number from %jd to %d.", FLAGS[flag].name, (intmax_t)least,
                 LARGEST_SETTING));
}

/* Without a slash at its end. */
static bool read_base_url(Invocation *invocation, FlagId flag, const char **base, Error *error) {
    const char *url = invocation->flags[flag];
    if (url)
        *base = arena_text(&invocation->arena, (Text){url, strlen(url) - text_ends_with(text_of(url), "/")});
    return allowed_check_list(url, error) || LOCATE(error, "--%s: ", FLAGS[flag].name);
}

static bool read_addresses(Invocation *invocation, ServiceOptions *options, Error *error) {
    AwsSettings aws;
    if (!aws_settings_load(&aws, &invocation->arena, error))
        return false;
    options->own_endpoint_url = aws.s3_endpoint_url;
    options->allowed_urls = invocation->flags[FLAG_ALLOW_URL];
    return (allowed_check_list(options->allowed_urls, error) || LOCATE(error, "--allow_url: ")) &&
           read_base_url(invocation, FLAG_PUBLIC_URL, &options->public_url, error);
}

static bool read_notifications(Invocation *invocation, ServiceOptions *options, Error *error) {
    const char *const *flags = invocation->flags;
    options->smtp =
        (SmtpOptions){flags[FLAG_SMTP_URL], flags[FLAG_SMTP_FROM], flags[FLAG_SMTP_USER], flags[FLAG_SMTP_PASSWORD]};
    PubsubOptions pubsub = {flags[FLAG_PUBSUB_CREDENTIALS], .allowed_projects = flags[FLAG_ALLOW_PUBSUB_PROJECT]};
    return invocation_read_secret(invocation, "--smtp_password", &options->smtp.password, error) &&
           smtp_check(&options->smtp, error) && read_base_url(invocation, FLAG_PUBSUB_URL, &pubsub.url, error) &&
           pubsub_open(&pubsub, &options->pubsub, error);
}

static bool read_options(Invocation *invocation, ServeOptions *options, Error *error) {
    const char *const *flags = invocation->flags;
    *options = (ServeOptions){
        USUAL_SERVICE_OPTIONS,
        {flags[FLAG_LISTEN] ? flags[FLAG_LISTEN] : DEFAULT_LISTEN, flags[FLAG_TLS_CERTIFICATE], flags[FLAG_TLS_KEY],
         .request_seconds = 20},
        .drain_seconds = 60,
    };
    ServiceOptions *service = &options->service;
    service->is_serving = true;
    service->clock_file = flags[FLAG_CLOCK_FILE];
    service->aws_principal = flags[FLAG_AWS_PRINCIPAL];
    return home_find(&invocation->arena, &service->home, error) && read_addresses(invocation, service, error) &&
           read_notifications(invocation, service, error) &&
           read_number(invocation, FLAG_MAX_RUNS, 1, &service->max_runs, error) &&
           read_number(invocation, FLAG_MAX_ATTEMPTS, 1, &service->max_attempts, error) &&
           read_number(invocation, FLAG_STALL_SECONDS, 1, &service->stall_seconds, error) &&
           read_number(invocation, FLAG_QUERY_SECONDS, 1, &service->query_seconds, error) &&
           read_number(invocation, FLAG_REPAIR_SECONDS, 1, &service->repair_seconds, error) &&
           read_number(invocation, FLAG_REQUEST_SECONDS, 1, &options->server.request_seconds, error) &&
           read_number(invocation, FLAG_DRAIN_SECONDS, 0, &options->drain_seconds, error);
}

/* A second service would take the first one's runs for crashed. */
static bool lock_home(Invocation *invocation, const char *home, int *lock, Error *error) {
    const char *path = arena_printf(&invocation->arena, "%s/" HOME_LOCK, home);
    if (!path_make_parents(path, error))
        return false;
    *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return FAIL_ERRNO(error, "Cannot lock %s", path);
    error_set(error, ERROR_PRECONDITION, "Another dray serve is running on %s.", home);
    return ADVISE(error, "Stop it, or give this one a DRAY_HOME of its own.");
}

/* This goes to stdout, since the log must hold no secret. */
static bool greet(Invocation *invocation, Service *service, const char *url, Error *error) {
    Database *db = NULL;
    NewToken token;
    bool ok = service_connect(service, &db, error) &&
              users_make_first(db, service_now(service), &invocation->arena, &token, error);
    service_disconnect(service, db);
    if (!ok)
        return false;
    if (token.secret)
        printf(
            "This is the first start. The user admin may do everything with this token, which is not shown again:\n\n"
            "    export DRAY_API=%s DRAY_TOKEN=%s\n"
            "    dray ls --transfer_config\n\n"
            "The web console, at that address, asks for it too.\n"
            "Other clients send it as \"Authorization: Bearer TOKEN\". dray token create makes more.\n\n",
            url, token.secret);
    printf("Listening on %s\n", url);
    fflush(stdout);
    event_log(LOG_INFO, "listening", json_pack("{ss ss}", "url", url, "version", DRAY_VERSION));
    return true;
}

static bool work(Service *service, const char *url, const Cancel *stop, int64_t drain_seconds, Error *error) {
    Notifier *notifier = NULL;
    bool ok =
        notifier_start(service, service->options.public_url ? service->options.public_url : url, &notifier, error) &&
        scheduler_run(service, stop, drain_seconds, error);
    notifier_stop(notifier);
    return ok;
}

/* Left alone, glibc keeps up to 64 MB at the end of each thread's heap, where malloc_trim does not reach. */
static void return_memory_early(void) {
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, MIB);
}

static bool run_serve(Invocation *invocation, Error *error) {
    return_memory_early();
    ServeOptions options;
    Service *service = NULL;
    Server *server = NULL;
    int lock = -1;
    const Cancel *stop = console_catch_interrupts();
    bool ok = read_options(invocation, &options, error) && lock_home(invocation, options.service.home, &lock, error) &&
              service_open(&options.service, &service, error) &&
              server_start(service, &options.server, &server, error) &&
              greet(invocation, service, server_url(server), error) &&
              work(service, server_url(server), stop, options.drain_seconds, error);
    server_stop(server);
    service_close(service);
    pubsub_close(options.service.pubsub);
    if (lock >= 0)
        close(lock);
    if (ok)
        event_log(LOG_INFO, "stopped", NULL);
    return ok;
}

const Command SERVE_COMMAND = {
    .name = "serve",
    .summary = "Run transfers on their schedules, and answer the API",
    .usage = "[flags]",
    .details = "Speaks Google's Data Transfer API and part of BigQuery's. The first start prints an administrator's\n"
               "token. The log goes to stderr, as lines of JSON. SIGTERM lets the runs under way end; one that is cut\n"
               "short, by that or by a crash, goes on at the next start.\n"
               "\n"
               "Examples:\n"
               "  dray serve\n"
               "  dray serve --listen=0.0.0.0:7460 --tls_certificate=chain.pem --tls_key=key.pem\n",
    .flags = FLAG_LIST(FLAG_LISTEN, FLAG_TLS_CERTIFICATE, FLAG_TLS_KEY, FLAG_PUBLIC_URL, FLAG_ALLOW_URL,
                       FLAG_AWS_PRINCIPAL, FLAG_SMTP_URL, FLAG_SMTP_FROM, FLAG_SMTP_USER, FLAG_SMTP_PASSWORD,
                       FLAG_PUBSUB_CREDENTIALS, FLAG_ALLOW_PUBSUB_PROJECT, FLAG_PUBSUB_URL, FLAG_MAX_RUNS,
                       FLAG_MAX_ATTEMPTS, FLAG_STALL_SECONDS, FLAG_DRAIN_SECONDS, FLAG_REQUEST_SECONDS,
                       FLAG_QUERY_SECONDS, FLAG_REPAIR_SECONDS, FLAG_THREADS, FLAG_MEMORY_LIMIT, FLAG_CLOCK_FILE),
    .run = run_serve,
};
