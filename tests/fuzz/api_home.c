#include "api_home.h"

#include <errno.h>
#include <ftw.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sqlite3.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/uuid.h"
#include "data/json_tree.h"
#include "service/home.h"

#define CONFIGS "/v1/projects/default/locations/us/transferConfigs"
#define DATASETS "/bigquery/v2/projects/default/datasets"

/* An input may name any server, so the kernel sees to it that none is called. */
static void forbid_sockets(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(steps), steps}) == 0);
}

json_t *home_call(const Home *home, const char *method, const char *target, const char *body) {
    Reply reply;
    api_answer(
        home->service,
        &(Request){
            .method = method, .target = target, .origin = HOME_ORIGIN, .body = text_of(body), .is_home_owner = true},
        &reply);
    REQUIRE(reply.status == 200 || !fprintf(stderr, "%s\n", buffer_string(&reply.body)));
    json_t *tree = json_loads(buffer_string(&reply.body), 0, NULL);
    buffer_free(&reply.body);
    return tree;
}

/* Returns the reply's member, or the first run's, from its last slash on. In the body, ' stands for ". */
static const char *post(Home *home, const char *target, const char *body, const char *member) {
    char *json = arena_string(&home->arena, body);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *reply = home_call(home, "POST", target, json), *run = json_array_get(tree_get(reply, "runs"), 0);
    const char *text = arena_string(&home->arena, tree_text(run ? run : reply, member));
    json_decref(reply);
    REQUIRE(text);
    return strchr(text, '/') ? strrchr(text, '/') + 1 : text;
}

static void furnish(Home *home) {
    Arena *arena = &home->arena;
    const char *token = post(home, "/dray/v1/tokens", "{'user':'ana','role':'bigquery.admin','project':'*'}", "token");
    home->authorization = arena_printf(arena, "Bearer %s", token);
    home->secret = arena_string(arena, uuid_new().text);
    post(home, DATASETS, "{'datasetReference':{'datasetId':'d'}}", "id");
    post(home, DATASETS "/d/tables",
         "{'tableReference':{'tableId':'t'},'schema':{'fields':[{'name':'a','type':'INT64'}]}}", "id");
    const char *config = arena_printf(arena,
                                      "{'displayName':'Orders','dataSourceId':'amazon_s3','destinationDatasetId':'d',"
                                      "'params':{'data_path':'s3://acme/*','destination_table_name_template':'t',"
                                      "'access_key_id':'id','secret_access_key':'%s'}}",
                                      home->secret);
    home->transfer = post(home, CONFIGS, config, "name");
    home->run = post(home, arena_printf(arena, CONFIGS "/%s:startManualRuns", home->transfer),
                     "{'requestedRunTime':'2024-01-31T00:00:00Z'}", "name");
}

static void copy_database(sqlite3 *to, sqlite3 *from) {
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    REQUIRE(backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE && sqlite3_backup_finish(backup) == SQLITE_OK);
}

/* It changes when another connection commits. */
static int64_t version_of(sqlite3 *database) {
    sqlite3_stmt *statement;
    REQUIRE(sqlite3_prepare_v2(database, "PRAGMA data_version", -1, &statement, NULL) == SQLITE_OK);
    REQUIRE(sqlite3_step(statement) == SQLITE_ROW);
    int64_t version = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return version;
}

void home_open(Home *home) {
    forbid_sockets();
    const char *temporary = getenv("TMPDIR");
    ServiceOptions options = DEFAULT_SERVICE_OPTIONS;
    Error error;
    options.home = home->folder = mkdtemp(arena_printf(&home->arena, "%s/dray-XXXXXX", temporary ? temporary : "/tmp"));
    REQUIRE(home->folder && service_open(&options, &home->service, &error));
    furnish(home);
    home->warehouse_path = strchr(home_warehouse_url(home->folder, DEFAULT_PROJECT, &home->arena), ':') + 1;
    REQUIRE(buffer_append_path(&home->warehouse, home->warehouse_path));
    REQUIRE(sqlite3_open(home->service->database_address, &home->live) == SQLITE_OK);
    REQUIRE(sqlite3_open(":memory:", &home->saved) == SQLITE_OK);
    copy_database(home->saved, home->live);
    home->version = version_of(home->live);
}

void home_restore(Home *home, bool with_warehouse) {
    if (version_of(home->live) != home->version)
        copy_database(home->live, home->saved);
    home->version = version_of(home->live);
    if (!with_warehouse)
        return;
    FILE *file = fopen(home->warehouse_path, "we");
    REQUIRE(file && fwrite(home->warehouse.data, home->warehouse.size, 1, file) == 1 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void home_close(Home *home) {
    sqlite3_close(home->live);
    sqlite3_close(home->saved);
    service_close(home->service);
    nftw(home->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    buffer_free(&home->warehouse);
    arena_free(&home->arena);
}
