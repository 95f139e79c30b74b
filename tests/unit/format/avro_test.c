/* Avro files written byte by byte: what no library would write, and damage at every offset. */
#include <bzlib.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zstd.h>

#include "decoding.h"
#include "format/typed/typed.h"

#define BYTES(literal) ((Text){literal, sizeof(literal) - 1})
#define SYNC "0123456789abcdef"
#define HUGE_COUNT "\x80\x80\x80\x80\x80\x80\x80\x80\x40"

static const char *const CODECS[] = {"null", "deflate", "snappy", "zstandard", "bzip2", "xz"};

static void put_long(Buffer *out, int64_t value) {
    uint64_t zigzag = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    for (; zigzag > 0x7F; zigzag >>= 7)
        buffer_append_char(out, (char)(zigzag | 0x80));
    buffer_append_char(out, (char)zigzag);
}

static void put_bytes(Buffer *out, Text bytes) {
    put_long(out, (int64_t)bytes.size);
    buffer_append_text(out, bytes);
}

/* In the schema, ' stands for ". */
static Buffer begin_file(const char *schema, const char *codec) {
    Buffer file = {0};
    buffer_append_string(&file, "Obj\x01\x04");
    put_bytes(&file, text_of("avro.schema"));
    put_bytes(&file, text_of(schema));
    for (size_t i = file.size - strlen(schema); i < file.size; i++)
        if (file.data[i] == '\'')
            file.data[i] = '"';
    put_bytes(&file, text_of("avro.codec"));
    put_bytes(&file, text_of(codec));
    buffer_append_text(&file, BYTES("\0" SYNC));
    return file;
}

static size_t deflate_into(Text plain, char *out, size_t room) {
    static struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.end_of_stream = 1;
    stream.next_in = (uint8_t *)plain.data;
    stream.avail_in = (uint32_t)plain.size;
    stream.next_out = (uint8_t *)out;
    stream.avail_out = (uint32_t)room;
    assert_int_equal(isal_deflate_stateless(&stream), COMP_OK);
    return stream.total_out;
}

static size_t snappy_into(Text plain, char *out, size_t room) {
    uint32_t checksum = htobe32(crc32_gzip_refl(0, (const uint8_t *)plain.data, plain.size));
    assert_int_equal(snappy_compress(plain.data, plain.size, out, &room), SNAPPY_OK);
    memcpy(out + room, &checksum, sizeof checksum);
    return room + sizeof checksum;
}

/* Borrowed until the next call. */
static Text compress_block(const char *codec, Text plain) {
    static char out[16 * KIB];
    size_t size = 0;
    unsigned bzip2_size = sizeof out;
    switch (codec[0]) {
    case 'd': return (Text){out, deflate_into(plain, out, sizeof out)};
    case 's': return (Text){out, snappy_into(plain, out, sizeof out)};
    case 'z': return (Text){out, ZSTD_compress(out, sizeof out, plain.data, plain.size, 1)};
    case 'b':
        assert_int_equal(BZ2_bzBuffToBuffCompress(out, &bzip2_size, (char *)plain.data, plain.size, 1, 0, 0), BZ_OK);
        return (Text){out, bzip2_size};
    case 'x':
        assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (const uint8_t *)plain.data, plain.size,
                                                 (uint8_t *)out, &size, sizeof out),
                         LZMA_OK);
        return (Text){out, size};
    default: return plain;
    }
}

static void put_block(Buffer *file, int64_t rows, Text bytes) {
    put_long(file, rows);
    put_bytes(file, bytes);
    buffer_append_string(file, SYNC);
}

static bool transcribe_part(TypedFile *file, TypedPart *part, Buffer *out, Error *error) {
    Batch batch;
    batch_init(&batch, &file->schema);
    batch.row_limit = 2;
    bool ok;
    for (; (ok = AVRO_FORMAT.read(part, &batch, error)) && batch.rows; batch_clear(&batch))
        print_batch(&batch, out);
    if (part->times_cut)
        buffer_printf(out, " %ju cut in %s", (uintmax_t)part->times_cut, part->first_cut->name);
    batch_free(&batch);
    AVRO_FORMAT.close_part(part);
    return ok;
}

/* The rows as decoding.h writes them, or FAILED and the message. */
static Buffer transcribe(Text bytes, size_t read_size) {
    TypedInput input = {.name = "o", .stream = memory_stream(bytes, read_size), .expansion = &(Expansion){0}};
    TypedFile *file = NULL;
    Buffer out = {0};
    Error error;
    bool ok = AVRO_FORMAT.open(&input, &file, &error);
    for (TypedPart *part; ok && (ok = AVRO_FORMAT.next_part(file, &part, &error)) && part;)
        ok = transcribe_part(file, part, &out, &error);
    if (!ok) {
        assert_int_equal(error.class, ERROR_DATA);
        assert_true(error.message[0] == 'o' && strchr(": ", error.message[1]));
        buffer_clear(&out);
        buffer_printf(&out, "FAILED %s", error.message);
    }
    if (file)
        AVRO_FORMAT.close(file);
    input.stream->close(input.stream);
    return out;
}

/* Frees the file. */
static void expect_in_transcript(Buffer *file, const char *expected) {
    Buffer out = transcribe(buffer_text(file), SIZE_MAX);
    if (!strstr(buffer_string(&out), expected))
        fail_msg("expected %s\n    but got %.500s", expected, out.data);
    buffer_free(&out);
    buffer_free(file);
}

typedef struct BlockCase {
    const char *schema;
    int64_t rows;
    Text bytes;
    const char *expected;
} BlockCase;

static void expect_blocks(const BlockCase *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Buffer file = begin_file(cases[i].schema, "null");
        put_block(&file, cases[i].rows, cases[i].bytes);
        expect_in_transcript(&file, cases[i].expected);
    }
}

#define DECIMAL(rest) "{'type':'bytes','logicalType':'decimal'," rest "}"
#define ARRAY(items) "{'type':'array','items':" items "}"
#define CHAIN "{'type':'record','name':'R','fields':[{'name':'next','type':['null','R']}]}"

static void reads_unusual_encodings(void **state) {
    (void)state;
    const BlockCase cases[] = {
        {ARRAY("'int'"), 1, BYTES("\x03\x04\x02\x04\x02\x06\0"), "[(1 2 3)]"},
        {"{'type':'map','values':'int'}", 1, BYTES("\x01\x06\x02k\x02\0"), "[((k 1))]"},
        {ARRAY("'null'"), 1, BYTES("\x06\0"), "[(~ ~ ~)]"},
        {"{'type':'record','name':'R','fields':[]}", 2, BYTES(""), "[~][~]"},
        {"{'type':{'type':'long'},'default':[NaN,-Infinity,1e30,'\\'NaN']}", 1, BYTES("\x02"), "[1]"},
        {"['long']", 1, BYTES("\x80\0\x82\x80\0"), "[1]"},
        {"['long','null','string']", 3, BYTES("\0\x02\x02\x04\x02x"), "[(1 ~)][~][(~ x)]"},
        {"'long'", 1, BYTES("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"), "[-9223372036854775808]"},
        {DECIMAL("'precision':4,'scale':2"), 2, BYTES("\0\x02\xFF"), "[0][-0.01]"},
        {DECIMAL("'precision':4"), 1, BYTES("\x24\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x07"), "[7]"},
        {DECIMAL("'precision':4"), 1, BYTES("\x22\0\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"),
         "[170141183460469231731687303715884105727]"},
        {DECIMAL("'precision':50,'scale':3"), 3, BYTES("\0\x02\x80\x06\xFF\xFC\x18"), "[0][-0.128][-1]"},
        {DECIMAL("'precision':2,'scale':3"), 1, BYTES("\x02\x01"), "[AQ==]"},
        {"{'type':'fixed','name':'F','size':1,'logicalType':'decimal','precision':3}", 1, BYTES("\x01"), "[AQ==]"},
        {"{'type':'long','logicalType':'date'}", 1, BYTES("\x02"), "[1]"},
        {"{'type':'long','logicalType':'local-timestamp-nanos'}", 1, BYTES("\x01"),
         "[1969-12-31 23:59:59.999999] 1 cut in value"},
    };
    expect_blocks(cases, COUNT_OF(cases));
}

static void names_each_fault(void **state) {
    (void)state;
    const BlockCase cases[] = {
        {"'int'", 1, BYTES("\x02\x02"), "a block has bytes after its last row"},
        {"'int'", 0, BYTES("\x02"), "a block has bytes after its last row"},
        {"'int'", 2, BYTES("\x02\x80"), "corrupt at row 2: a value runs past the end"},
        {"'int'", 3, BYTES("\x02"), "is impossible"},
        {"'int'", -1, BYTES("\x02"), "is impossible"},
        {"'null'", INT64_MAX, BYTES(""), "is impossible"},
        {"'null'", 100000000, BYTES(""), "values that take no bytes"},
        {ARRAY("'null'"), 1, BYTES(HUGE_COUNT "\0"), "values that take no bytes"},
        {ARRAY("'int'"), 1, BYTES(HUGE_COUNT "\0"), "is impossible"},
        {"'string'", 1, BYTES(HUGE_COUNT), "runs past the end"},
        {"'string'", 1, BYTES("\x01"), "is impossible"},
        {"'long'", 1, BYTES("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x02"), "more than 64 bits"},
        {"'boolean'", 1, BYTES("\x02"), "neither 0 nor 1"},
        {"['null','int']", 1, BYTES("\x04"), "no member of that index"},
        {"{'type':'enum','name':'E','symbols':[]}", 1, BYTES("\0"), "no member of that index"},
        {"{'type':'record','name':'R','fields':[{'name':'r','type':'R'}]}", 1, BYTES("\0"), "nests more than 100"},
        {DECIMAL("'precision':2000000000,'scale':2000000000"), 1, BYTES("\x02\x01"), "more than 10,000 digits"},
        {"'Order'", 0, BYTES(""), "the type \"Order\" is unknown"},
        {"['int',['null']]", 0, BYTES(""), "a union holds a second union"},
        {"{'type':", 0, BYTES(""), "its Avro schema is not valid"},
        {"", 0, BYTES(""), "has no schema"},
    };
    expect_blocks(cases, COUNT_OF(cases));
    Buffer file = begin_file("'int'", "lzo");
    expect_in_transcript(&file, "its Avro codec, \"lzo\", is unknown");
}

/* Each record has two fields of the one before. */
static void refuses_types_that_multiply(void **state) {
    (void)state;
    Buffer schema = {0};
    for (int i = 60; i > 0; i--)
        buffer_printf(&schema, "{'type':'record','name':'R%d','fields':[{'name':'a','type':", i);
    buffer_append_string(&schema, "{'type':'fixed','name':'R0','size':0}");
    for (int i = 0; i < 60; i++)
        buffer_printf(&schema, "},{'name':'b','type':'R%d'}]}", i);
    Buffer file = begin_file(buffer_string(&schema), "null");
    expect_in_transcript(&file, "more than 10,000 columns");
    buffer_free(&schema);
}

static void bounds_nesting(void **state) {
    (void)state;
    for (int depth = MAX_NESTING - 1; depth <= MAX_NESTING + 2; depth++) {
        Buffer schema = {0}, links = {0};
        for (int i = 0; i < 2 * depth + 1; i++)
            buffer_append_string(&schema, i < depth ? "{'type':'array','items':" : i == depth ? "'int'" : "}");
        Buffer file = begin_file(buffer_string(&schema), "null");
        put_block(&file, 1, BYTES("\0"));
        expect_in_transcript(&file, depth < MAX_NESTING ? "[()]" : "schema nests more than 100");

        for (int i = 0; i <= depth; i++)
            put_long(&links, i < depth);
        file = begin_file(CHAIN, "null");
        put_block(&file, 1, buffer_text(&links));
        expect_in_transcript(&file, depth <= MAX_NESTING ? "{\"next\":null}" : "value nests more than 100");
        buffer_free(&schema);
        buffer_free(&links);
    }
}

/* A zstd frame of blocks that each repeat a byte 128 KiB times. */
static void refuses_a_block_that_expands_too_far(void **state) {
    (void)state;
    Buffer frame = {0}, file = begin_file("'int'", "zstandard");
    buffer_append_text(&frame, BYTES("\x28\xB5\x2F\xFD\0\x50"));
    for (int i = 0; i < 100000; i++)
        buffer_append_text(&frame, BYTES("\x02\0\x10\0"));
    put_block(&file, 1, buffer_text(&frame));
    expect_in_transcript(&file, "a block holds more than 400 MB");
    buffer_free(&frame);
}

static const char RICH_SCHEMA[] =
    "{'type':'record','name':'n.R','fields':["
    "{'name':'s','type':['null','string']},"
    "{'name':'b','type':'boolean'},"
    "{'name':'f','type':['float','double','null']},"
    "{'name':'e','type':{'type':'enum','name':'E','symbols':['X','Y']}},"
    "{'name':'m','type':{'type':'map','values':{'type':'array','items':'n.E'}}},"
    "{'name':'d','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':1}},"
    "{'name':'g','type':{'type':'bytes','logicalType':'decimal','precision':50}},"
    "{'name':'u','type':{'type':'fixed','name':'U','size':16,'logicalType':'uuid'}},"
    "{'name':'t','type':{'type':'int','logicalType':'time-millis'}},"
    "{'name':'r','type':['null','R']}]}";

#define RICH_FIELDS "\x02\x04hi\x01\0\0\0\xC0\x3F\x02\x02\x02k\x04\0\x02\0\0\x02\x0F\x02\xFFghijklmnopqrstuv\x02"
#define RICH_ROW RICH_FIELDS "\x02" RICH_FIELDS "\0"
#define RICH_TRANSCRIPT                                                                                                \
    "[hi|true|(1.5 ~)|Y|((k (X Y)))|1.5|-1|6768696a-6b6c-6d6e-6f70-717273747576|00:00:00.001000|"                      \
    "{\"s\":\"hi\",\"b\":true,\"f\":{\"float_value\":1.5},\"e\":\"Y\",\"m\":{\"k\":[\"X\",\"Y\"]},\"d\":1.5,\"g\":-1," \
    "\"u\":\"6768696a-6b6c-6d6e-6f70-717273747576\",\"t\":\"00:00:00.001\",\"r\":null}]"

/* Sets ends[] to where the header and each of two blocks end. */
static Buffer rich_file(const char *codec, size_t ends[3]) {
    Buffer file = begin_file(RICH_SCHEMA, codec);
    ends[0] = file.size;
    put_block(&file, 2, compress_block(codec, BYTES(RICH_ROW RICH_ROW)));
    ends[1] = file.size;
    put_block(&file, 1, compress_block(codec, BYTES(RICH_ROW)));
    ends[2] = file.size;
    return file;
}

/* Nothing in the format shows a cut between blocks. */
static void fails_when_cut_inside_a_block(void **state) {
    (void)state;
    static const char *const WHOLE[] = {"", RICH_TRANSCRIPT RICH_TRANSCRIPT,
                                        RICH_TRANSCRIPT RICH_TRANSCRIPT RICH_TRANSCRIPT};
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        size_t ends[3], passed = 0;
        Buffer file = rich_file(CODECS[i], ends);
        for (size_t size = 0; size <= file.size; size++) {
            Buffer out = transcribe((Text){file.data, size}, 1 + size % 40);
            if (size == ends[passed])
                expect_text(&out, WHOLE[passed++], CODECS[i]);
            else
                assert_non_null(strstr(buffer_string(&out), "is cut short"));
            buffer_free(&out);
        }
        buffer_free(&file);
    }
}

/* Without a checksum, damage may give other values, but never a crash or uneven columns. */
static void survives_damage_at_every_offset(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        size_t ends[3];
        Buffer file = rich_file(CODECS[i], ends);
        bool has_checksum = strchr("sbx", CODECS[i][0]);
        for (size_t at = i ? ends[0] : 0; at < file.size; at++) {
            char original = file.data[at];
            for (int bit = 0; bit <= 8; bit++) {
                file.data[at] = (char)(bit < 8 ? original ^ 1 << bit : (int)random_below(256));
                Buffer out = transcribe(buffer_text(&file), SIZE_MAX);
                if (has_checksum && !text_starts_with(buffer_text(&out), "FAILED"))
                    expect_text(&out, RICH_TRANSCRIPT RICH_TRANSCRIPT RICH_TRANSCRIPT, CODECS[i]);
                buffer_free(&out);
            }
            file.data[at] = original;
        }
        buffer_free(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_unusual_encodings),
        cmocka_unit_test(names_each_fault),
        cmocka_unit_test(refuses_types_that_multiply),
        cmocka_unit_test(bounds_nesting),
        cmocka_unit_test(refuses_a_block_that_expands_too_far),
        cmocka_unit_test(fails_when_cut_inside_a_block),
        cmocka_unit_test(survives_damage_at_every_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
