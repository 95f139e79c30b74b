#include "service/config/role_policy.h"

#include "data/json_tree.h"

#define POLICY_VERSION "2012-10-17"

json_t *role_trust_policy(const RolePolicyOptions *options, const char *external_id) {
    const char *principal = options->principal ? options->principal : "ARN_OF_THE_IDENTITY_THAT_DRAY_RUNS_AS";
    return json_pack("{ss s[{ss s{so} ss s{s{ss}}}]}", "Version", POLICY_VERSION, "Statement", "Effect", "Allow",
                     "Principal", "AWS", tree_string(principal), "Action", "sts:AssumeRole", "Condition",
                     "StringEquals", "sts:ExternalId", external_id);
}

static json_t *allow(const char *action, json_t *resource) {
    return json_pack("{ss ss so}", "Effect", "Allow", "Action", action, "Resource", resource);
}

json_t *role_s3_policy(const RolePolicyOptions *options) {
    const char *bucket = options->bucket ? options->bucket : "BUCKET", *prefix = options->prefix ? options->prefix : "";
    json_t *list = allow("s3:ListBucket", json_sprintf("arn:aws:s3:::%s", bucket));
    if (*prefix)
        tree_set(list, "Condition.StringLike.s3:prefix", json_sprintf("%s*", prefix));
    return json_pack("{ss s[ooo]}", "Version", POLICY_VERSION, "Statement", list,
                     allow("s3:GetBucketLocation", json_sprintf("arn:aws:s3:::%s", bucket)),
                     allow("s3:GetObject", json_sprintf("arn:aws:s3:::%s/%s*", bucket, prefix)));
}
