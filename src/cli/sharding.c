#include "cli/sharding.h"

#include "base/buffer.h"
#include "cli/output/console.h"
#include "load/params/shard.h"
#include "load/params/task.h"

bool request_from_task(Invocation *invocation, LoadRequest *request, Error *error) {
    const char *task = invocation->flags[FLAG_TASK];
    *request = (LoadRequest){.limits = DEFAULT_LIMITS, .log = &CONSOLE_LOG};
    request->progress = arena_alloc(&invocation->arena, sizeof(Progress));
    return (!invocation->word_count ||
            invocation_misused(invocation, error, "--task names the source and the table.")) &&
           invocation_read_secret(invocation, "--task", &task, error) &&
           task_read(task, &invocation->params, request, error);
}

bool request_add_shard(const Invocation *invocation, LoadRequest *request, Error *error) {
    const char *shard = invocation->flags[FLAG_SHARD], *id = invocation->flags[FLAG_RUN_ID];
    size_t size = id ? strspn(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:") : 0;
    if (id && (!size || id[size] || size >= sizeof(Uuid) || strcmp(id, "last") == 0))
        return FAIL(error, ERROR_USAGE, "--run_id has up to %zu letters, digits and -_.: and is not \"last\".",
                    sizeof(Uuid) - 1);
    request->run_id = id ? id : request->run_id;
    request->takes_over = request->run_id != NULL;
    return !shard || shard_parse(shard, &request->shard, error);
}

static void add_line(FILE *file, const char *message, const char *remedy) {
    Buffer line = {0};
    buffer_append_printable(&line, text_of(message));
    buffer_append_string(&line, *remedy ? " " : "");
    buffer_append_printable(&line, text_of(remedy));
    fprintf(file, "%s\n", buffer_string(&line));
    fflush(file);
    buffer_free(&line);
}

static void write_both(void *context, LogLevel level, const char *message, const char *remedy) {
    log_with_remedy(&CONSOLE_LOG, level, message, remedy);
    if (level == LOG_WARNING)
        add_line(context, message, remedy);
}

bool warnings_file_open(const Invocation *invocation, WarningsFile *warnings, LoadRequest *request, Error *error) {
    const char *path = invocation->flags[FLAG_WARNINGS_FILE];
    if (!path)
        return true;
    if (!(warnings->file = fopen(path, "ae")))
        return FAIL_ERRNO(error, "Cannot write %s", path);
    warnings->log = (Log){write_both, warnings->file};
    request->log = &warnings->log;
    return true;
}

void warnings_file_close(WarningsFile *warnings, const Error *failure) {
    if (warnings->file && failure && failure->class != ERROR_REPORTED)
        add_line(warnings->file, failure->message, failure->remedy);
    if (warnings->file)
        fclose(warnings->file);
}
