/* The host and path at which a bucket answers. Once made, an Endpoint is constant and any thread may use it. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef struct Region {
    char name[64];
} Region;

typedef struct Endpoint {
    const char *bucket;
    const char *scheme;
    const char *authority; /* host and port of a custom endpoint; NULL for AWS's own, which depends on the region */
    const char *base_path; /* empty, or with a slash at its start and none at its end */
    bool virtual_hosted;   /* the bucket is part of the host, not of the path */
    bool on_aws;
} Endpoint;

/* Accepts only names that are safe within a host name and a header. */
MUST_CHECK bool region_parse(const char *name, Region *region);

/* `url` and `addressing_style` may be NULL. Borrows the bucket; the other strings live in the arena. */
MUST_CHECK bool endpoint_init(Endpoint *endpoint, const char *bucket, const char *url, const char *addressing_style,
                              Arena *arena, Error *error);

/* As Store.address. It lives in the arena. */
const char *endpoint_address(const Endpoint *endpoint, Arena *arena);

void endpoint_append_host(const Endpoint *endpoint, const Region *region, Buffer *host);

/* The encoded path of a key, or of the bucket itself if the key is NULL. */
void endpoint_append_path(const Endpoint *endpoint, const char *key, Buffer *path);

/* Where the role for a bucket is assumed: at the URL, or if that is NULL in AWS's region. It always has an authority,
 * and no bucket. */
MUST_CHECK bool endpoint_init_sts(Endpoint *endpoint, const char *url, const Region *region, Arena *arena,
                                  Error *error);
