/* Reading an ORC file's stripes. */
#pragma once

#include <orc/OrcFile.hh>

#include "format/columnar/orc_decimal.hh"
#include "format/columnar/reader.hh"

/* Fields of the protocol buffer that liborc makes of a file's end. */
constexpr uint64_t TAIL_POSTSCRIPT = 1, TAIL_FOOTER = 2, FOOTER_ENCRYPTION = 10;

/* It must outlive its readers. */
class CappedPool : public orc::MemoryPool {
  public:
    explicit CappedPool(const Allowance &allowance) : allowance_(allowance) {
    }

    char *malloc(uint64_t size) override;
    void free(char *block) override;

  private:
    const Allowance &allowance_;
    uint64_t used_ = 0;
};

/* `tail` is what an earlier reader made of the file's end, or empty. */
std::unique_ptr<orc::Reader> open_orc_reader(Source *source, CappedPool &pool, const std::string &tail);

/* Throws if the footer of a file or of a stripe may decompress to too much. liborc parses those outside its pool, and
 * makes a hundred bytes of each. `block_size` is 0 without compression. */
void check_footer_size(Source *source, Extent footer, uint64_t block_size);

/* Throws unless each decimal of the stripe can be given its type's scale without loss. */
void check_decimal_scales(const orc::Reader &reader, const orc::StripeInformation &stripe, const std::string &tail,
                          Source *source, CappedPool &pool);

std::unique_ptr<ModulePart> open_stripe(const std::string &tail, size_t columns, size_t index, Source *source);
