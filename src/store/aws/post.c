#include "store/aws/post.h"

#include <openssl/sha.h>

#include "base/memory.h"
#include "store/aws/sigv4.h"

static void sign(const AwsPost *post, const AwsKeys *keys, const Header *headers, size_t count, HttpCall *call) {
    unsigned char digest[SIGV4_DIGEST_SIZE];
    Buffer hash = {0};
    buffer_append_hex(&hash, SHA256((const unsigned char *)post->body.data, post->body.size, digest), sizeof digest);
    SignedRequest request = {
        .method = "POST",
        .path = post->path,
        .query = "",
        .headers = headers,
        .header_count = count,
        .payload_hash = buffer_string(&hash),
        .timestamp = headers[1].value,
        .region = post->region,
        .service = post->service,
        .access_key_id = keys->access_key_id,
        .secret_access_key = keys->secret_access_key,
    };
    Signer signer = {0};
    http_call_add_header(call, "authorization", signer_authorize(&signer, &request));
    signer_free(&signer);
    buffer_free(&hash);
}

void aws_post_prepare(const AwsPost *post, const AwsKeys *keys, int64_t now, HttpCall *call) {
    char *url = string_printf("%s://%s%s", post->scheme, post->host, post->path);
    http_call_reset(call, "POST", url);
    free(url);
    http_call_set_body(call, post->content_type, post->body);
    Timestamp timestamp = sigv4_timestamp(now);
    Header headers[4] = {{"host", post->host}, {"x-amz-date", timestamp.text}};
    size_t count = 2;
    if (keys->session_token && *keys->session_token)
        headers[count++] = (Header){"x-amz-security-token", keys->session_token};
    if (post->target)
        headers[count++] = (Header){"x-amz-target", post->target};
    for (size_t i = 0; i < count; i++)
        http_call_add_header(call, headers[i].name, headers[i].value);
    if (keys->access_key_id)
        sign(post, keys, headers, count, call);
}
