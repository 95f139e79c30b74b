/* A table for people, on stdout. The first rows decide the widths of the columns. The main thread. */
#pragma once

#include "dest/destination.h"

typedef struct Grid Grid;

/* It borrows the columns. */
Grid *grid_new(const ResultColumn *columns, size_t count);
void grid_add(Grid *grid, const Text *values);

/* Prints the rest if `prints`, and frees the grid. */
void grid_end(Grid *grid, bool prints);
