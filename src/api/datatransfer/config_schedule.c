#include "api/datatransfer/config_schedule.h"

#include "data/json_tree.h"
#include "service/schedule/schedule.h"

#define ON_DEMAND "scheduleOptions.disableAutoScheduling"

static const struct {
    const char *old, *new;
} PARTS[] = {
    {"schedule", "timeBasedSchedule.schedule"},
    {"scheduleOptions.startTime", "timeBasedSchedule.startTime"},
    {"scheduleOptions.endTime", "timeBasedSchedule.endTime"},
};

static json_t *new_shape_of(const json_t *document) {
    if (tree_is_true(document, ON_DEMAND))
        return json_pack("{s{}}", "manualSchedule");
    json_t *shape = json_pack("{s{ss}}", "timeBasedSchedule", "schedule", DEFAULT_SCHEDULE);
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (tree_text(document, PARTS[i].old))
            tree_set(shape, PARTS[i].new, json_incref(tree_get(document, PARTS[i].old)));
    return shape;
}

/* A client that sends back the default that it was shown has not set a schedule. */
static void take_new_shape(json_t *document, const json_t *shape) {
    bool is_on_demand = tree_get(shape, "manualSchedule"), had_schedule = tree_text(document, "schedule");
    tree_set(document, ON_DEMAND, is_on_demand ? json_true() : NULL);
    for (size_t i = 0; !is_on_demand && i < COUNT_OF(PARTS); i++)
        tree_set(document, PARTS[i].old, json_incref(tree_get(shape, PARTS[i].new)));
    const char *schedule = tree_text(document, "schedule");
    if (!had_schedule && schedule && strcmp(schedule, DEFAULT_SCHEDULE) == 0)
        json_object_del(document, "schedule");
}

bool config_reconcile_schedule(json_t *document, ScheduleShapes written, Error *error) {
    const json_t *given = json_object_get(document, "scheduleOptionsV2");
    if (tree_get(given, "eventDrivenSchedule"))
        return FAIL(error, ERROR_USAGE, "An amazon_s3 transfer cannot have an eventDrivenSchedule.");
    if (json_object_size(given) > 1)
        return FAIL(error, ERROR_USAGE, "scheduleOptionsV2 holds either timeBasedSchedule or manualSchedule.");
    bool has_old =
        written.has_old && (tree_text(document, "schedule") || json_object_size(tree_get(document, "scheduleOptions")));
    json_t *by_old = new_shape_of(document);
    if (written.has_new && (json_object_size(given) || !has_old))
        take_new_shape(document, given);
    json_t *shape = new_shape_of(document);
    bool agree = !has_old || json_equal(shape, by_old);
    json_decref(by_old);
    tree_set(document, "scheduleOptionsV2", shape);
    if (!tree_get(document, "scheduleOptions"))
        tree_set(document, "scheduleOptions", json_object());
    return agree || FAIL(error, ERROR_USAGE, "scheduleOptionsV2 contradicts schedule and scheduleOptions. Give one.");
}
