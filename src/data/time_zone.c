/* A zone's file (RFC 8536) lists its changes of offset up to some year, and ends with a POSIX rule for the years after.
 * Both are expanded into one table. */
#include "data/time_zone.h"

#include <ctype.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/path.h"
#include "data/moment.h"

#define SECONDS_PER_DAY 86400
#define MAX_FILE_SIZE (64 * KIB)
#define HEADER_SIZE 44

typedef struct Period {
    int64_t start; /* seconds since 1970, UTC */
    int32_t offset;
} Period;

struct TimeZone {
    Period *periods; /* ascending; the first reaches back for ever */
    size_t count, capacity;
};

/* "The `week`th `weekday` of `month`, at `seconds` on the local clock"; week 5 is the last. */
typedef struct Change {
    int month, week, weekday;
    int32_t seconds;
} Change;

static void add_period(TimeZone *zone, int64_t start, int32_t offset) {
    if (zone->count && start <= zone->periods[zone->count - 1].start)
        return;
    zone->periods = memory_grow(zone->periods, &zone->capacity, zone->count + 1, sizeof(Period));
    zone->periods[zone->count++] = (Period){start, offset};
}

static void skip_abbreviation(Text *rule) {
    bool bracketed = moment_take_char(rule, '<');
    while (rule->size && (bracketed ? rule->data[0] != '>' : isalpha((unsigned char)rule->data[0])))
        *rule = text_after(*rule, 1);
    moment_take_char(rule, '>');
}

static int32_t take_duration(Text *rule) {
    int sign = moment_take_char(rule, '-') ? -1 : 1, hours, minutes = 0, seconds = 0;
    moment_take_char(rule, '+');
    moment_take_digits(rule, 3, &hours);
    if (moment_take_char(rule, ':'))
        moment_take_digits(rule, 2, &minutes);
    if (moment_take_char(rule, ':'))
        moment_take_digits(rule, 2, &seconds);
    return sign * (hours * 3600 + minutes * 60 + seconds);
}

static bool take_change(Text *rule, Change *change) {
    bool ok = moment_take_word(rule, ",M") && moment_take_digits(rule, 2, &change->month) &&
              moment_take_char(rule, '.') && moment_take_digits(rule, 1, &change->week) &&
              moment_take_char(rule, '.') && moment_take_digits(rule, 1, &change->weekday);
    change->seconds = moment_take_char(rule, '/') ? take_duration(rule) : 2 * 3600;
    return ok && change->month >= 1 && change->month <= 12;
}

static int64_t local_time_of(const Change *change, int year) {
    int64_t first = date_from_civil(year, change->month, 1);
    int first_weekday = (int)((first % 7 + 11) % 7); /* day 0 was a Thursday */
    int days = (change->weekday - first_weekday + 7) % 7 + (change->week - 1) * 7;
    if (days >= days_in_month(year, change->month))
        days -= 7;
    return (first + days) * SECONDS_PER_DAY + change->seconds;
}

/* Such as CET-1CEST,M3.5.0,M10.5.0/3, whose offsets count west. */
static bool expand_rule(TimeZone *zone, Text rule) {
    skip_abbreviation(&rule);
    int32_t standard = -take_duration(&rule);
    if (!rule.size)
        return true;
    skip_abbreviation(&rule);
    int32_t summer = text_starts_with(rule, ",") ? standard + 3600 : -take_duration(&rule);
    Change to_summer, to_standard;
    if (!take_change(&rule, &to_summer) || !take_change(&rule, &to_standard))
        return false;
    for (int year = 1900; year <= 9999; year++) {
        int64_t begins = local_time_of(&to_summer, year) - standard, ends = local_time_of(&to_standard, year) - summer;
        add_period(zone, MIN(begins, ends), begins < ends ? summer : standard);
        add_period(zone, MAX(begins, ends), begins < ends ? standard : summer);
    }
    return true;
}

static uint64_t big_endian(const unsigned char *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* The size of a header and its data, or 0 if the bytes are neither. */
static size_t block_size(const unsigned char *header, size_t available, size_t time_size) {
    if (available < HEADER_SIZE || memcmp(header, "TZif", 4) != 0)
        return 0;
    const size_t item_sizes[] = {1, 1, time_size + 4, time_size + 1, 6, 1};
    size_t size = HEADER_SIZE;
    for (size_t i = 0; i < COUNT_OF(item_sizes); i++)
        size += big_endian(header + 20 + 4 * i, 4) * item_sizes[i];
    return size <= available ? size : 0;
}

static bool read_periods(TimeZone *zone, const unsigned char *file, size_t size) {
    size_t skipped = block_size(file, size, 4); /* the first block repeats the second with 32-bit times */
    const unsigned char *header = file + skipped;
    size_t used = skipped ? block_size(header, size - skipped, 8) : 0;
    if (!used || size - skipped - used < 2)
        return false;
    size_t change_count = big_endian(header + 32, 4), type_count = big_endian(header + 36, 4);
    const unsigned char *starts = header + HEADER_SIZE, *type_of = starts + 8 * change_count;
    const unsigned char *types = type_of + change_count;
    if (!type_count)
        return false;
    add_period(zone, INT64_MIN, (int32_t)big_endian(types, 4));
    for (size_t i = 0; i < change_count; i++) {
        if (type_of[i] >= type_count)
            return false;
        add_period(zone, (int64_t)big_endian(starts + 8 * i, 8), (int32_t)big_endian(types + 6 * type_of[i], 4));
    }
    return expand_rule(zone, (Text){(const char *)header + used + 1, size - skipped - used - 2});
}

static bool load_file(TimeZone *zone, const char *folder, const char *name) {
    char *path = string_printf("%s/%s", folder, name);
    FILE *file = fopen(path, "rbe");
    free(path);
    if (!file)
        return false;
    unsigned char *bytes = memory_alloc(MAX_FILE_SIZE);
    size_t size = fread(bytes, 1, MAX_FILE_SIZE, file);
    fclose(file);
    zone->count = 0;
    bool ok = read_periods(zone, bytes, size);
    free(bytes);
    return ok;
}

/* Without dots a name cannot climb out of the database, whose one link to the outside is this machine's own zone. */
static bool stays_in_database(const char *name) {
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("/_+-", *c))
            return false;
    return isalpha((unsigned char)*name) && !strcasestr(name, "localtime");
}

static bool load(TimeZone *zone, const char *name) {
    Text rest = text_of(name);
    Moment fixed = {0};
    if (moment_take_zone(&rest, &fixed) && !rest.size) {
        add_period(zone, INT64_MIN, fixed.zone_seconds);
        return true;
    }
    char *own = path_of_installed("share/zoneinfo");
    const char *const folders[] = {getenv("TZDIR"), "/usr/share/zoneinfo", own};
    bool is_found = false;
    for (size_t i = 0; !is_found && i < COUNT_OF(folders) && stays_in_database(name); i++)
        is_found = folders[i] && load_file(zone, folders[i], name);
    free(own);
    return is_found;
}

bool time_zone_load(const char *name, TimeZone **zone, Error *error) {
    TimeZone *loaded = NEW(TimeZone);
    if (!load(loaded, name)) {
        time_zone_free(loaded);
        error_set(error, ERROR_USAGE, "There is no time zone \"%s\".", name);
        return ADVISE(error, "Give a name such as Europe/Berlin, or an offset such as +05:30.");
    }
    *zone = loaded;
    return true;
}

void time_zone_free(TimeZone *zone) {
    if (zone)
        free(zone->periods);
    free(zone);
}

static size_t period_at(const TimeZone *zone, int64_t seconds) {
    size_t low = 0, high = zone->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (zone->periods[middle].start <= seconds)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int time_zone_to_utc(const TimeZone *zone, int64_t local, int64_t *time) {
    int64_t seconds = floor_divide(local, MICROS_PER_SECOND);
    int occasions = 0;
    for (size_t i = period_at(zone, seconds - SECONDS_PER_DAY);
         i < zone->count && zone->periods[i].start <= seconds + SECONDS_PER_DAY; i++) {
        int64_t candidate = seconds - zone->periods[i].offset;
        bool within =
            candidate >= zone->periods[i].start && (i + 1 == zone->count || candidate < zone->periods[i + 1].start);
        if (within && occasions++ == 0)
            *time = local - zone->periods[i].offset * MICROS_PER_SECOND;
    }
    return occasions;
}

ZoneSpan time_zone_span(const TimeZone *zone, int64_t time) {
    size_t i = period_at(zone, floor_divide(time, MICROS_PER_SECOND));
    const Period *period = &zone->periods[i];
    /* Some files begin with a change at the dawn of time, which microseconds cannot count. */
    bool has_start = period->start > INT64_MIN / MICROS_PER_SECOND;
    bool has_end = i + 1 < zone->count && period[1].start < INT64_MAX / MICROS_PER_SECOND;
    return (ZoneSpan){
        .start = has_start ? period->start * MICROS_PER_SECOND : INT64_MIN,
        .end = has_end ? period[1].start * MICROS_PER_SECOND : INT64_MAX,
        .offset = period->offset * MICROS_PER_SECOND,
        .offset_before = (has_start ? period[-1].offset : period->offset) * MICROS_PER_SECOND,
    };
}
