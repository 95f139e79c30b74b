/* Appends what the module gave to a batch. */
#pragma once

#include "format/columnar/run.h"
#include "format/typed/typed.h"

typedef struct Copier {
    const Module *module;
    ModulePart *part;
    TypedPart *notes; /* where times that were cut are counted */
    Fault fault;
} Copier;

/* `rows` is a run of the root record that has passed run_weigh. On failure the fault says why. */
MUST_CHECK bool copy_rows(Copier *copier, Run rows, Batch *batch);
