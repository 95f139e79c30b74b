/* What S3 and STS answer: listings, keys and refusals. Input: the body, which is read as each. Nothing is sent. */
#include "base/url.h"
#include "data/json_tree.h"
#include "data/moment.h"
#include "fuzz.h"
#include "store/aws/sts_failure.h"
#include "store/s3/announcement.h"
#include "store/s3/failure.h"
#include "store/s3/page.h"

#define SECRET "Secret/Key"
#define TOKEN "Session+Token"

static const int STATUSES[] = {301, 400, 403, 404, 503};

static void check_entry(const PageEntry *entry) {
    const Object *object = &entry->object;
    REQUIRE(entry->key_size > 0 && entry->key_size >= strlen(object->key));
    REQUIRE(object->size <= INT64_MAX && time_is_in_range(object->modified));
    REQUIRE((*object->etag || !object->size) && !strpbrk(object->etag, "\r\n "));
}

/* A listing that is cut short must not pass for a shorter one. */
static void check_page(Text body) {
    Page page = {0};
    if (page_parse(&page, body, body.size % 2)) {
        for (size_t i = 0; i < page.count; i++)
            check_entry(&page.entries[i]);
        REQUIRE(!page_parse(&page, text_between(body.data, memrchr(body.data, '>', body.size)), true));
    }
    REQUIRE(!page.count && !page.next_token);
    page_free(&page);
}

/* Any bytes may be a key, and must come out of a listing as they went in. */
static void check_key(Text key) {
    Buffer xml = {0};
    Page page = {0};
    buffer_append_string(&xml, "<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Size>0</Size><Key>");
    url_append_path(&xml, key);
    buffer_append_string(&xml, "</Key><LastModified>2024-01-31T10:00:00Z</LastModified></Contents>"
                               "<EncodingType>url</EncodingType></ListBucketResult>");
    REQUIRE(page_parse(&page, buffer_text(&xml), true) && page.count == 1);
    REQUIRE(are_same(key, (Text){page.entries->object.key, page.entries->key_size}));
    page_free(&page);
    buffer_free(&xml);
}

static void check_s3_refusal(const HttpCall *call) {
    static const S3Client CLIENT = {.options.bucket = "acme"};
    const S3Request request = {.action = S3_READ, .object = &(Object){.key = "a.csv"}};
    S3Refusal refusal = s3_refusal_read(call);
    Error error;
    s3_explain_refusal(&CLIENT, &request, &refusal, &error);
    REQUIRE(error.class != ERROR_NONE && is_utf8(text_of(error.message)));
}

static void check_sts(const HttpCall *call) {
    static const Role ROLE = {.scheme = "https", .host = "sts.test", .region = "us-east-1"};
    AwsKeys keys;
    if (sts_read_keys(buffer_text(&call->body), &keys)) {
        /* These two are sent in headers. */
        REQUIRE(!strpbrk(keys.access_key_id, "\r\n") && !strpbrk(keys.session_token, "\r\n"));
        REQUIRE(time_is_in_range(keys.expires));
        aws_keys_free(&keys);
    }
    Caller caller = {.keys = &(AwsKeys){"id", SECRET, TOKEN, 0}, .origin = "the test"};
    Error error;
    sts_explain(&ROLE, &caller, call, &error);
    REQUIRE(is_utf8(text_of(error.message)) && !strstr(error.message, SECRET) && !strstr(error.message, TOKEN));
}

static void check_announcement(const char *text) {
    json_t *keys = json_object();
    announcement_read(text, "acme", keys);
    FOR_EACH_MEMBER(member, keys) {
        Text key = {json_object_iter_key(member), json_object_iter_key_len(member)};
        REQUIRE(key.size && key.size == strlen(key.data) && is_utf8(key));
    }
    json_decref(keys);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text body = {(const char *)data, size};
    HttpCall call = {.outcome = HTTP_COMPLETE, .status = STATUSES[size % COUNT_OF(STATUSES)]};
    buffer_append_text(&call.body, body);
    check_page(body);
    if (size)
        check_key(text_after(body, size - MIN(size, 32)));
    check_s3_refusal(&call);
    check_sts(&call);
    check_announcement(buffer_string(&call.body));
    buffer_free(&call.body);
    return 0;
}
