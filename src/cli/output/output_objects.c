/* Prints what the API replies. */
#include <stdio.h>

#include "base/memory.h"
#include "cli/output/output.h"
#include "data/json_tree.h"

static const char *cell_of(const json_t *value, Arena *arena) {
    return !value || json_is_null(value) || json_is_string(value) ? json_string_value(value) : tree_dump(value, arena);
}

void object_printer_begin(ObjectPrinter *printer) {
    if (printer->format == OUTPUT_JSON)
        return;
    size_t count = 0;
    while (printer->columns[count].heading)
        count++;
    ResultColumn *headings = NEW_ARRAY(ResultColumn, count);
    for (size_t i = 0; i < count; i++)
        headings[i].name = printer->columns[i].heading;
    printer->output = output_new(printer->format, INT64_MAX);
    output_begin(printer->output, headings, count);
    free(headings);
}

Flow object_printer_add(void *context, const json_t *object, Error *error) {
    ObjectPrinter *printer = context;
    if (printer->count == printer->most)
        return FLOW_STOP;
    Arena arena = {0};
    Buffer cells = {0};
    for (const ObjectColumn *column = printer->columns; printer->output && column->heading; column++) {
        const char *cell = cell_of(tree_get(object, column->path), &arena);
        buffer_append(&cells, &(const char *){cell || printer->format == OUTPUT_CSV ? cell : ""}, sizeof cell);
    }
    if (!printer->output)
        printf("%c%s", printer->count ? ',' : '[', tree_dump(object, &arena));
    printer->count++;
    bool ok = !printer->output || output_row(printer->output, (const char *const *)cells.data, error);
    buffer_free(&cells);
    arena_free(&arena);
    return flow_if(ok);
}

bool object_printer_end(ObjectPrinter *printer, bool ok, Error *error) {
    if (printer->output)
        return output_end(printer->output, ok, error);
    if (ok)
        puts(printer->count ? "]" : "[]");
    return ok;
}

bool output_objects(OutputFormat format, const json_t *objects, const ObjectColumn *columns, Error *error) {
    if (format == OUTPUT_JSON) {
        output_json(objects ? json_deep_copy(objects) : json_array());
        return true;
    }
    ObjectPrinter printer = {format, columns, .most = SIZE_MAX};
    object_printer_begin(&printer);
    bool ok = true;
    for (size_t row = 0; ok && row < json_array_size(objects); row++)
        ok = object_printer_add(&printer, json_array_get(objects, row), error) != FLOW_FAIL;
    return object_printer_end(&printer, ok, error);
}

static void add_values(const char *prefix, json_t *object, json_t *rows, Arena *arena) {
    FOR_EACH_MEMBER(member, object) {
        const char *path = arena_printf(arena, "%s%s", prefix, json_object_iter_key(member));
        json_t *value = json_object_iter_value(member);
        if (json_is_object(value))
            add_values(arena_printf(arena, "%s.", path), value, rows, arena);
        else
            json_array_append_new(rows, json_pack("{ss sO}", "field", path, "value", value));
    }
}

bool output_object(OutputFormat format, const json_t *object, Error *error) {
    static const ObjectColumn COLUMNS[] = {{"field", "field"}, {"value", "value"}, {0}};
    json_t *copy = json_deep_copy(object), *rows = json_array();
    Arena arena = {0};
    add_values("", copy, rows, &arena);
    bool ok = output_objects(format, format == OUTPUT_JSON ? copy : rows, COLUMNS, error);
    arena_free(&arena);
    json_decref(rows);
    json_decref(copy);
    return ok;
}
