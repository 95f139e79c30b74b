/* Reading a Parquet file's row groups. */
#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/memory_pool.h>
#include <arrow/status.h>

#include "format/columnar/reader.hh"

namespace parquet {
class FileMetaData;
}

std::shared_ptr<arrow::io::RandomAccessFile> as_arrow_file(Source *source);

Extent locate_row_group(const parquet::FileMetaData &footer, int index);

std::unique_ptr<ModulePart> open_row_group(const std::shared_ptr<parquet::FileMetaData> &footer, int index,
                                           Source *source);

inline void check(const arrow::Status &status) {
    if (status.IsOutOfMemory())
        throw std::bad_alloc();
    if (!status.ok())
        throw std::runtime_error(status.message());
}
