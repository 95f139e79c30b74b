#include "dest/drivers/duckdb/vector.h"

#define INLINE_SIZE 12

/* DuckDB's own function for this would check the UTF-8 again, and copy. */
static void fill_strings(duckdb_string_t *strings, const Column *column) {
    for (size_t i = 0; i < column->length; i++) {
        Text text = column_text(column, i);
        duckdb_string_t *string = &strings[i];
        *string = (duckdb_string_t){.value.inlined.length = (uint32_t)text.size};
        if (text.size > INLINE_SIZE) {
            memcpy(string->value.pointer.prefix, text.data, sizeof string->value.pointer.prefix);
            string->value.pointer.ptr = (char *)text.data;
        } else {
            memcpy(string->value.inlined.inlined, text.data, text.size);
        }
    }
}

/* DuckDB keeps a decimal in the smallest integer that holds its digits. */
static void fill_decimals(void *data, const Column *column) {
    const Int128 *values = column->values;
    int precision = field_precision(column->field);
    for (size_t i = 0; i < column->length; i++) {
        if (precision <= 4)
            ((int16_t *)data)[i] = (int16_t)values[i];
        else if (precision <= 9)
            ((int32_t *)data)[i] = (int32_t)values[i];
        else if (precision <= 18)
            ((int64_t *)data)[i] = (int64_t)values[i];
        else
            ((duckdb_hugeint *)data)[i] = (duckdb_hugeint){(uint64_t)values[i], (int64_t)(values[i] >> 64)};
    }
}

static void fill_lists(duckdb_vector vector, const Column *column) {
    duckdb_list_entry *entries = duckdb_vector_get_data(vector);
    const uint32_t *offsets = column_offsets(column);
    for (size_t i = 0; i < column->length; i++)
        entries[i] = (duckdb_list_entry){offsets[i], offsets[i + 1] - offsets[i]};
    duckdb_list_vector_reserve(vector, column->children->length);
    duckdb_list_vector_set_size(vector, column->children->length);
    duck_fill_vector(duckdb_list_vector_get_child(vector), column->children);
}

void duck_fill_vector(duckdb_vector vector, const Column *column) {
    Type type = column->field->type;
    void *data = duckdb_vector_get_data(vector);
    if (type_is_stored_as_bytes(type)) {
        fill_strings(data, column);
    } else if (type == TYPE_NUMERIC) {
        fill_decimals(data, column);
    } else if (type == TYPE_BOOL) {
        for (size_t i = 0; i < column->length; i++)
            ((bool *)data)[i] = bit_is_set(column->values, i);
    } else if (type == TYPE_LIST) {
        fill_lists(vector, column);
    } else if (type == TYPE_RECORD) {
        for (size_t i = 0; i < column->field->child_count; i++)
            duck_fill_vector(duckdb_struct_vector_get_child(vector, i), &column->children[i]);
    } else {
        memcpy(data, column->values, column->length * column_value_width(type));
    }
    if (column->may_have_nulls) {
        duckdb_vector_ensure_validity_writable(vector);
        memcpy(duckdb_vector_get_validity(vector), column->validity, (column->length + 63) / 64 * sizeof(uint64_t));
    }
}
