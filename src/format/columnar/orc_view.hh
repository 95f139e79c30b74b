/* liborc's vectors as ArrowArrays. Arrow's own adapter is of no use: it overflows on timestamps after 2262. */
#pragma once

#include "format/columnar/orc_decimal.hh"
#include "format/columnar/reader.hh"

class View {
  public:
    /* The result is a record. It borrows the batch, and lasts until the next call. */
    const ArrowArray *show_rows(const orc::Type &type, const orc::ColumnVectorBatch &batch);

  private:
    void reset(uint64_t length, size_t child_count);
    void show(const orc::Type &type, const orc::ColumnVectorBatch &batch);
    void show_values(const orc::Type &type, const orc::ColumnVectorBatch &batch);
    void show_children(const orc::Type &type, const std::vector<orc::ColumnVectorBatch *> &batches);
    void show_map(const orc::Type &type, const orc::MapVectorBatch &map);
    void show_decimals(const orc::Decimal128VectorBatch &decimals);
    void set_buffers(const void *first, const void *second = nullptr);

    ArrowArray array_{};
    const void *buffers_[3]{};
    std::vector<View> children_;
    std::vector<ArrowArray *> child_arrays_;
    std::vector<uint8_t> validity_;
    std::vector<uint64_t> decimals_;
};

/* Refuses values that HIVE_11_SCALE would overflow. The batch must have been read at scale 0. */
void check_hive_11_decimals(const orc::Type &type, const orc::ColumnVectorBatch &batch);
