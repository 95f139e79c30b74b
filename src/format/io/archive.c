#include "format/io/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <locale.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "format/io/non_data.h"

#define TAR_BLOCK 512
#define TAR_READ_SIZE (256 * KIB)
#define ZIP_READ_SIZE (8 * MIB)
#define ZIP_MAX_DIRECTORY (64 * MIB) /* libarchive holds all of it, four times as large */
#define ZIP_HEADER_SIZE 30
#define ZIP_HEADER_NAME_SIZE 26 /* where the header of an entry says how long the name after it is */
#define ZIP_END "PK\x05\x06"
#define ZIP_END_SIZE 22
#define ZIP_END_COUNT 10 /* where the end of a directory says how many entries it has */

/* Reads the current entry. */
typedef struct Content {
    Stream stream;
    Archive *archive;
} Content;

struct Archive {
    TypedInput input;
    struct archive *reader; /* NULL when no entry is left */
    locale_t utf8;          /* libarchive converts names to the thread's locale, and drops those that it cannot */
    Content content;
    Buffer entry_name;
    bool is_document;

    Buffer window;
    uint64_t window_start; /* in a zip */
    uint64_t position;
    bool seeks_directory; /* once a zip is open, libarchive first turns to where that begins */
    uint16_t entry_count; /* as a zip claims; UINT16_MAX when that is unknown or more */
    uint64_t data_end;    /* in a tar, after the last byte so far that is not zero */

    bool source_failed;
    Error source_error;
};

bool archive_is_zip(Text head) {
    return text_starts_with(head, "PK\x03\x04") || text_starts_with(head, ZIP_END);
}

/* The oldest tars have no mark but the checksum: six octal digits and a NUL, counted as spaces in the sum. */
static bool has_tar_checksum(Text head) {
    const size_t start = 148, end = 156;
    unsigned long sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += i >= start && i < end ? ' ' : (unsigned char)head.data[i];
    return memchr(head.data + start, '\0', end - start) && strtoul(head.data + start, NULL, 8) == sum;
}

bool archive_is_tar(Text head) {
    if (head.size < TAR_BLOCK)
        return false;
    const char *mark = head.data + 257;
    return memcmp(mark, "ustar", sizeof "ustar") == 0 || memcmp(mark, "ustar  ", sizeof "ustar  ") == 0 ||
           has_tar_checksum(head);
}

static bool is_zip(const Archive *self) {
    return self->input.ranges != NULL;
}

static uint16_t find_entry_count(Text tail) {
    for (size_t end = tail.size; end >= ZIP_END_SIZE; end--) {
        const unsigned char *record = (const unsigned char *)tail.data + end - ZIP_END_SIZE;
        if (memcmp(record, ZIP_END, strlen(ZIP_END)) == 0)
            return (uint16_t)(record[ZIP_END_COUNT] | record[ZIP_END_COUNT + 1] << 8);
    }
    return UINT16_MAX;
}

/* libarchive glances at the start before it turns to the directory, so the first read of a large zip is small. */
static bool fill_window(Archive *self) {
    Ranges *ranges = self->input.ranges;
    bool fits = ranges->size <= ZIP_READ_SIZE;
    self->window_start = fits ? 0 : self->position;
    size_t size = MIN(ranges->size - self->window_start, fits || self->window.data ? ZIP_READ_SIZE : KIB);
    buffer_clear(&self->window);
    char *room = buffer_reserve(&self->window, size);
    self->source_failed = !ranges->read(ranges, self->window_start, room, size, &self->source_error);
    self->window.size = self->source_failed ? 0 : size;
    if (self->window_start + size == ranges->size && self->entry_count == UINT16_MAX)
        self->entry_count = find_entry_count((Text){room, self->window.size});
    return !self->source_failed;
}

static la_ssize_t read_zip(struct archive *reader, void *context, const void **bytes) {
    (void)reader;
    Archive *self = context;
    if (self->position >= self->input.ranges->size)
        return 0;
    bool is_held = self->position >= self->window_start && self->position - self->window_start < self->window.size;
    if (self->source_failed || (!is_held && !fill_window(self)))
        return ARCHIVE_FATAL;
    Text rest = text_after(buffer_text(&self->window), self->position - self->window_start);
    *bytes = rest.data;
    self->position += rest.size;
    return (la_ssize_t)rest.size;
}

static bool admit_directory(Archive *self, uint64_t size) {
    self->seeks_directory = false;
    if (size <= ZIP_MAX_DIRECTORY)
        return true;
    self->source_failed = true;
    error_set(&self->source_error, ERROR_DATA, "%s: the zip archive has a directory of more than %zu MiB.",
              self->input.name, ZIP_MAX_DIRECTORY / MIB);
    return ADVISE(&self->source_error, "Split it, or make it a tar.");
}

static la_int64_t seek_zip(struct archive *reader, void *context, la_int64_t offset, int whence) {
    (void)reader;
    Archive *self = context;
    uint64_t size = self->input.ranges->size;
    uint64_t target = (whence == SEEK_END ? size : whence == SEEK_CUR ? self->position : 0) + (uint64_t)offset;
    if (target > size || (self->seeks_directory && whence == SEEK_SET && !admit_directory(self, size - target)))
        return ARCHIVE_FATAL;
    self->position = target;
    return (la_int64_t)target;
}

static la_ssize_t read_tar(struct archive *reader, void *context, const void **bytes) {
    (void)reader;
    Archive *self = context;
    Stream *stream = self->input.stream;
    char *room = buffer_reserve(&self->window, TAR_READ_SIZE);
    size_t size;
    self->source_failed = self->source_failed || !stream->read(stream, room, TAR_READ_SIZE, &size, &self->source_error);
    if (self->source_failed)
        return ARCHIVE_FATAL;
    size_t data_size = size;
    while (data_size && !room[data_size - 1])
        data_size--;
    self->data_end = data_size ? self->position + data_size : self->data_end;
    self->position += size;
    *bytes = room;
    return (la_ssize_t)size;
}

/* A failure of the source is the true cause of whatever libarchive made of it. */
static bool fail_damaged(const Archive *self, const char *how, Error *error) {
    if (self->source_failed) {
        *error = self->source_error;
        return false;
    }
    error_set(error, ERROR_DATA, "%s: the %s archive %s.", self->input.name, is_zip(self) ? "zip" : "tar", how);
    return ADVISE(error, "Upload the object again, whole.");
}

static bool fail_reading(const Archive *self, Error *error) {
    const char *said = archive_error_string(self->reader);
    const char *cause = said ? said : "no cause is known";
    bool is_unsupported = strcasestr(cause, "unsupported") && strcasestr(cause, "compression");
    Buffer how = {0};
    buffer_append_string(&how, is_unsupported                   ? "is compressed in a way that dray does not read"
                               : strcasestr(cause, "truncated") ? "is cut short"
                                                                : "is corrupt");
    buffer_append_string(&how, self->entry_name.size ? " at " : "");
    buffer_append_printable(&how, buffer_text(&self->entry_name));
    buffer_append_string(&how, " (");
    buffer_append_printable(&how, text_between(cause, strchrnul(cause, '\n')));
    buffer_append_char(&how, ')');
    fail_damaged(self, buffer_string(&how), error);
    buffer_free(&how);
    return is_unsupported && !self->source_failed ? ADVISE(error, "Make the archive again with deflate.") : false;
}

static bool read_content(Stream *stream, char *bytes, size_t capacity, size_t *size, Error *error) {
    Archive *self = ((Content *)stream)->archive;
    la_ssize_t status = archive_read_data(self->reader, bytes, capacity);
    *size = (size_t)MAX(status, 0);
    return (status >= 0 && !self->source_failed) || fail_reading(self, error);
}

static void close_content(Stream *stream) {
    (void)stream;
}

static bool start_reader(Archive *self, Error *error) {
    self->reader = memory_require(archive_read_new());
    archive_read_set_callback_data(self->reader, self);
    archive_read_set_read_callback(self->reader, is_zip(self) ? read_zip : read_tar);
    if (is_zip(self)) {
        archive_read_set_seek_callback(self->reader, seek_zip);
        archive_read_support_format_zip_seekable(self->reader);
    } else {
        archive_read_support_format_tar(self->reader);
    }
    if (archive_read_open1(self->reader) == ARCHIVE_OK) {
        self->seeks_directory = is_zip(self);
        return true;
    }
    const char *how = is_zip(self) ? "is cut short: it lacks the directory that ends a zip" : "has a corrupt header";
    return fail_damaged(self, how, error);
}

/* libarchive does not recognise a zip that is nothing but the end of a directory. */
static bool is_empty_zip(Archive *self) {
    return is_zip(self) && self->input.ranges->size == ZIP_END_SIZE && fill_window(self) &&
           text_starts_with(buffer_text(&self->window), ZIP_END);
}

bool archive_open(const TypedInput *input, Archive **archive, Error *error) {
    Archive *self = NEW(Archive);
    self->input = *input;
    self->entry_count = UINT16_MAX;
    self->content = (Content){{read_content, close_content}, self};
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!is_empty_zip(self) && !start_reader(self, error)) {
        archive_close(self);
        return false;
    }
    *archive = self;
    return true;
}

bool archive_open_document(const TypedInput *input, Archive **archive, Error *error) {
    if (!archive_open(input, archive, error))
        return false;
    (*archive)->is_document = true;
    return true;
}

/* libarchive takes a tar that stops between entries for whole, and stops at the first zeros. Reading on also makes a
 * decompressor below check its checksum. */
static bool check_tar_end(Archive *self, Error *error) {
    uint64_t end = (uint64_t)archive_read_header_position(self->reader);
    const void *bytes;
    while (self->data_end <= end && read_tar(self->reader, self, &bytes) > 0)
        continue;
    if (self->source_failed || self->position < end + TAR_BLOCK)
        return fail_damaged(self, "is cut short: it lacks the zeros that end a tar", error);
    return self->data_end <= end || fail_damaged(self, "is followed by other bytes", error);
}

/* libarchive passes over what it cannot find in a damaged directory. Old writers let the count wrap around. */
static bool check_zip_end(const Archive *self, Error *error) {
    return self->entry_count == UINT16_MAX || self->entry_count == (uint16_t)archive_file_count(self->reader) ||
           fail_damaged(self, "is corrupt: its directory lacks some of its entries", error);
}

/* Sets *entry to NULL after the last. A warning is of a name or of attributes that dray has no use for. */
static bool read_header(Archive *self, struct archive_entry **entry, Error *error) {
    locale_t usual = uselocale(self->utf8);
    int status = archive_read_next_header(self->reader, entry);
    bool found = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    const char *name = found ? archive_entry_pathname(*entry) : NULL;
    uselocale(usual);
    buffer_clear(&self->entry_name);
    if (self->source_failed || (!found && status != ARCHIVE_EOF))
        return fail_reading(self, error);
    if (found) {
        buffer_append_as_utf8(&self->entry_name, text_of(name ? name : "(unnamed)"));
        return true;
    }
    *entry = NULL;
    return is_zip(self) ? check_zip_end(self, error) : check_tar_end(self, error);
}

static bool matches_any(const char *name, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

static bool is_data(struct archive_entry *entry, const char *name) {
    return archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink_is_set(entry) &&
           !non_data_in_archive(name);
}

/* Writers order the parts of a document differently, so any of them gives it away. */
static bool is_office_part(const char *name) {
    static const char *const PARTS[] = {"\\[Content_Types].xml",
                                        "_rels/",
                                        "_rels/.rels",
                                        "docProps/",
                                        "docProps/*.xml",
                                        "xl/*.xml",
                                        "xl/*.rels",
                                        "xl/*.bin",
                                        "word/*.xml",
                                        "word/*.rels",
                                        "ppt/*.xml",
                                        "ppt/*.rels",
                                        NULL};
    return matches_any(name, PARTS);
}

bool archive_begins_as_document(Text head) {
    if (head.size < ZIP_HEADER_SIZE)
        return false;
    const unsigned char *size = (const unsigned char *)head.data + ZIP_HEADER_NAME_SIZE;
    char *name = text_copy(text_truncate(text_after(head, ZIP_HEADER_SIZE), (size_t)(size[0] | size[1] << 8)));
    bool is_part = is_office_part(name);
    free(name);
    return is_part;
}

static bool check_readable(Archive *self, struct archive_entry *entry, Error *error) {
    static const char *const OPEN_DOCUMENT[] = {"mimetype", "META-INF/manifest.xml", NULL};
    const char *name = buffer_string(&self->entry_name);
    if (is_zip(self) && !self->is_document && (is_office_part(name) || matches_any(name, OPEN_DOCUMENT))) {
        error_set(error, ERROR_DATA, "%s is an Office or OpenDocument file, and not an archive of data.",
                  self->input.name);
        return ADVISE(error, "Save it as CSV, or as XLSX under a name that ends in .xlsx.");
    }
    if (!archive_entry_is_encrypted(entry))
        return true;
    Buffer shown = {0};
    buffer_append_printable(&shown, buffer_text(&self->entry_name));
    error_set(error, ERROR_DATA, "%s: its entry %s is encrypted.", self->input.name, buffer_string(&shown));
    buffer_free(&shown);
    return ADVISE(error, "Make the archive again without a password.");
}

bool archive_next(Archive *archive, const char **name, Stream **content, Error *error) {
    *content = NULL;
    while (archive->reader) {
        struct archive_entry *entry;
        if (!read_header(archive, &entry, error))
            return false;
        if (!entry) {
            archive_read_free(archive->reader);
            archive->reader = NULL;
        } else if (is_data(entry, buffer_string(&archive->entry_name))) {
            if (!check_readable(archive, entry, error))
                return false;
            *name = buffer_string(&archive->entry_name);
            *content = &archive->content.stream;
            break;
        }
    }
    return true;
}

void archive_close(Archive *archive) {
    if (!archive)
        return;
    archive_read_free(archive->reader);
    if (archive->utf8)
        freelocale(archive->utf8);
    buffer_free(&archive->entry_name);
    buffer_free(&archive->window);
    free(archive);
}
