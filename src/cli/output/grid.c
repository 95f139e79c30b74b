#include "cli/output/grid.h"

#include <stdio.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "base/pack.h"

#define MAX_HELD_SIZE (4 * MIB)

/* A longer value is printed whole, and pushes the rest of its row aside. */
#define MAX_COLUMN_WIDTH 120

struct Grid {
    const ResultColumn *columns;
    size_t count;
    size_t *widths;
    Buffer held; /* printable cells, packed; the first row is the header */
    bool has_begun;
};

static size_t display_width(const char *cell) {
    size_t width = 0;
    for (Text text = text_of(cell); text.size;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size =
            utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &character);
        width += (size_t)utf8proc_charwidth(character);
        text = text_after(text, (size_t)MAX(size, 1));
    }
    return width;
}

static void hold(Grid *grid, size_t column, Text text) {
    size_t start = grid->held.size;
    buffer_append_printable(&grid->held, text);
    pack_string(&grid->held, "");
    size_t width = display_width(grid->held.data + start);
    if (!grid->has_begun)
        grid->widths[column] = MAX(grid->widths[column], MIN(width, MAX_COLUMN_WIDTH));
}

static void print_rule(const Grid *grid) {
    for (size_t i = 0; i < grid->count; i++) {
        putchar('+');
        for (size_t dashes = grid->widths[i] + 2; dashes; dashes--)
            putchar('-');
    }
    puts("+");
}

static void print_row(const Grid *grid, Text *cells) {
    for (size_t i = 0; i < grid->count; i++) {
        const char *cell = unpack_string(cells);
        size_t width = display_width(cell);
        int padding = (int)(MAX(grid->widths[i], width) - width), before = grid->columns[i].is_number ? padding : 0;
        printf("| %*s%s%*s ", before, "", cell, padding - before, "");
    }
    puts("|");
}

static void print_held(Grid *grid) {
    Text cells = buffer_text(&grid->held);
    if (!grid->has_begun) {
        print_rule(grid);
        print_row(grid, &cells);
        print_rule(grid);
    }
    grid->has_begun = true;
    while (cells.size)
        print_row(grid, &cells);
    buffer_clear(&grid->held);
}

Grid *grid_new(const ResultColumn *columns, size_t count) {
    Grid *grid = NEW(Grid);
    *grid = (Grid){.columns = columns, .count = count, .widths = NEW_ARRAY(size_t, count)};
    for (size_t i = 0; i < count; i++)
        hold(grid, i, text_of(columns[i].name));
    return grid;
}

void grid_add(Grid *grid, const Text *values) {
    for (size_t i = 0; i < grid->count; i++)
        hold(grid, i, values[i].data ? values[i] : text_of("NULL"));
    if (grid->held.size > MAX_HELD_SIZE)
        print_held(grid);
}

void grid_end(Grid *grid, bool prints) {
    if (prints) {
        print_held(grid);
        print_rule(grid);
    }
    buffer_free(&grid->held);
    free(grid->widths);
    free(grid);
}
