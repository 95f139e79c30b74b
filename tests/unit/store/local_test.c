#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "store/store.h"

#define MAX_OBJECTS 16
#define NOBODY 65534

/* Each test runs inside a new folder. */
typedef struct Fixture {
    Arena arena;
    char *root;
    Store *store;
    Object objects[MAX_OBJECTS];
    size_t count;
    Error error;
} Fixture;

static int set_up(void **state) {
    static const StoreOptions OPTIONS = {.scheme = "file", .bucket = ""};
    Fixture *fixture = *state = NEW(Fixture);
    fixture->root = mkdtemp(arena_string(&fixture->arena, P_tmpdir "/dray-XXXXXX"));
    return !fixture->root || chdir(fixture->root) != 0 || !store_open(&OPTIONS, &fixture->store, &fixture->error);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    int status = nftw(fixture->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    store_close(fixture->store);
    arena_free(&fixture->arena);
    free(fixture);
    return status;
}

/* The time is explicit, since two writes may fall within one tick of the file system's clock. */
static void write_file(const char *name, const char *text, time_t time) {
    FILE *file = fopen(name, "w");
    if (!file)
        abort();
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(utimensat(AT_FDCWD, name, (struct timespec[]){{time, 0}, {time, 0}}, 0), 0);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const Object *)a)->key, ((const Object *)b)->key);
}

/* Fills `objects`, in the order of their keys. */
static bool list(Fixture *fixture, const char *prefix) {
    Listing *listing =
        listing_start(fixture->store, arena_printf(&fixture->arena, "%s/%s", fixture->root, prefix), (FolderFilter){0});
    const Object *object;
    bool ok;
    fixture->count = 0;
    while ((ok = listing_next(listing, &object, &fixture->error)) && object && fixture->count < MAX_OBJECTS) {
        Object *copy = &fixture->objects[fixture->count++];
        *copy = *object;
        copy->key = arena_string(&fixture->arena, object->key);
        copy->etag = arena_string(&fixture->arena, object->etag);
    }
    listing_stop(listing);
    qsort(fixture->objects, fixture->count, sizeof(Object), compare_keys);
    return ok;
}

static void assert_lists(Fixture *fixture, const char *prefix, const char *expected) {
    assert_true(list(fixture, prefix));
    Buffer names = {0};
    for (size_t i = 0; i < fixture->count; i++)
        buffer_printf(&names, "%s%s", i ? " " : "", fixture->objects[i].key + strlen(fixture->root) + 1);
    assert_string_equal(buffer_string(&names), expected);
    buffer_free(&names);
}

static Download *download_all(Fixture *fixture) {
    Download *download;
    assert_true(list(fixture, ""));
    DownloadOptions options = {fixture->objects, fixture->count, DOWNLOAD_WHOLE, .readers = 1};
    assert_true(download_start(fixture->store, &options, &download, &fixture->error));
    return download;
}

/* Up to three bytes, or "changed". */
static const char *read_some(Fixture *fixture, Download *download, size_t index) {
    char bytes[3];
    size_t size;
    if (download_read(download, index, bytes, sizeof bytes, &size, &fixture->error))
        return arena_text(&fixture->arena, (Text){bytes, size});
    return fixture->error.class == ERROR_CHANGED ? "changed" : fixture->error.message;
}

static void a_prefix_may_end_in_mid_name(void **state) {
    assert_int_equal(mkdir("in", 0700) | mkdir("in/deep", 0700), 0);
    write_file("in/deep/a", "", 1);
    write_file("inner", "", 1);
    write_file("out", "", 1);
    assert_lists(*state, "in", "in/deep/a inner");
    assert_lists(*state, "in/", "in/deep/a");
    assert_lists(*state, "absent/", "");
    assert_lists(*state, "out/", "");
}

static void follows_links_without_looping(void **state) {
    assert_int_equal(mkdir("in", 0700) | mkdir("far", 0700) | mkfifo("in/pipe", 0600), 0);
    write_file("far/a", "", 1);
    assert_int_equal(symlink("../far", "in/folder") | symlink("../far/a", "in/file") | symlink("../in", "far/back") |
                         symlink("absent", "in/dangling") | symlink("self", "in/self"),
                     0);
    assert_lists(*state, "in/", "in/file in/folder/a");
}

static void an_unreadable_folder_is_an_error(void **state) {
    Fixture *fixture = *state;
    assert_int_equal(chmod(".", 0755) | mkdir("locked", 0), 0);
    /* Root may read anything. */
    uid_t user = geteuid();
    assert_int_equal(seteuid(user ? user : NOBODY), 0);
    bool listed = list(fixture, "");
    assert_int_equal(seteuid(user) | rmdir("locked"), 0);
    assert_false(listed);
    assert_int_equal(fixture->error.class, ERROR_DENIED);
}

static void a_name_that_is_not_text_is_an_error(void **state) {
    Fixture *fixture = *state;
    write_file("caf\xE9", "", 1);
    assert_false(list(fixture, ""));
    assert_non_null(strstr(fixture->error.message, "caf\\xE9"));
}

static void reads_to_the_end(void **state) {
    write_file("a", "12345", 1);
    Download *download = download_all(*state);
    assert_string_equal(read_some(*state, download, 0), "123");
    assert_string_equal(read_some(*state, download, 0), "45");
    assert_string_equal(read_some(*state, download, 0), "");
    download_stop(download);
}

static void notices_changes_before_and_during_a_read(void **state) {
    write_file("before", "12345", 1);
    write_file("during", "12345", 1);
    write_file("gone", "12345", 1);
    Download *download = download_all(*state);
    assert_string_equal(read_some(*state, download, 1), "123");
    write_file("before", "123456", 1);
    write_file("during", "abcde", 2);
    assert_int_equal(unlink("gone"), 0);
    for (size_t i = 0; i < 3; i++)
        assert_string_equal(read_some(*state, download, i), "changed");
    download_stop(download);
}

static void removes_only_the_listed_version(void **state) {
    Fixture *fixture = *state;
    write_file("rewritten", "1", 1);
    write_file("same", "1", 1);
    assert_true(list(fixture, ""));
    write_file("rewritten", "2", 2);
    assert_false(store_remove(fixture->store, &fixture->objects[0], &fixture->error));
    assert_int_equal(fixture->error.class, ERROR_CHANGED);
    assert_true(store_remove(fixture->store, &fixture->objects[1], &fixture->error));
    assert_true(store_remove(fixture->store, &fixture->objects[1], &fixture->error));
    assert_lists(fixture, "", "rewritten");
}

#define IN_NEW_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_NEW_FOLDER(a_prefix_may_end_in_mid_name),
        IN_NEW_FOLDER(follows_links_without_looping),
        IN_NEW_FOLDER(an_unreadable_folder_is_an_error),
        IN_NEW_FOLDER(a_name_that_is_not_text_is_an_error),
        IN_NEW_FOLDER(reads_to_the_end),
        IN_NEW_FOLDER(notices_changes_before_and_during_a_read),
        IN_NEW_FOLDER(removes_only_the_listed_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
