/* dray backup, dray restore */
#include "service/db/backup.h"

#include "cli/arguments/config_file.h"
#include "cli/output/console.h"

static bool find_both(Invocation *invocation, ServiceOptions *options, Error *error) {
    return (invocation->word_count || invocation_misused(invocation, error, "Name the backup's folder.")) &&
           find_service_state(invocation, options, error);
}

static bool run_backup(Invocation *invocation, Error *error) {
    ServiceOptions options;
    if (!find_both(invocation, &options, error) || !backup_make(&options, invocation->words[0], error))
        return false;
    log_printf(&CONSOLE_LOG, LOG_INFO,
               "Copied the service's state to %s. It holds the key of the secrets, and no table.",
               invocation->words[0]);
    return true;
}

static bool run_restore(Invocation *invocation, Error *error) {
    ServiceOptions options;
    if (!find_both(invocation, &options, error) || !backup_restore(&options, invocation->words[0], error))
        return false;
    log_printf(&CONSOLE_LOG, LOG_INFO, "Restored the service's state. dray serve goes on from there.");
    return true;
}

const Command BACKUP_COMMAND = {
    .name = "backup",
    .summary = "Copy the service's state, while it runs",
    .usage = "FOLDER [flags]",
    .details = "Copies transfers, runs, logs, users and destinations as they are at one moment, with the key of their\n"
               "secrets. Tables and their ledger are the warehouse's to back up.\n"
               "\n"
               "Example:\n"
               "  dray backup /backups/dray/2024-01-31\n",
    .flags = FLAG_LIST(FLAG_DATABASE, FLAG_SECRET_KEY_FILE),
    .most_words = 1,
    .is_local = true,
    .run = run_backup,
};

const Command RESTORE_COMMAND = {
    .name = "restore",
    .summary = "Fill a new home or database from a backup",
    .usage = "FOLDER [flags]",
    .details = "A backup fits either kind of database, so this also moves a service into PostgreSQL, or out of it.\n"
               "\n"
               "Example:\n"
               "  dray restore /backups/dray/2024-01-31 --database=env:DRAY_DATABASE\n",
    .flags = FLAG_LIST(FLAG_DATABASE, FLAG_SECRET_KEY_FILE),
    .most_words = 1,
    .is_local = true,
    .run = run_restore,
};
