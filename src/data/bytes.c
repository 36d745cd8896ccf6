#include "data/bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "data/limits.h"

enum { BLOCK_SIZE = 64 * 1024, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

// Moves bytes from `unread` to the end of `block`.
typedef bool Unpack(ByteStream *stream, Error *error);

struct ByteStream {
    int fd;
    int copy;       // made by bytes_as_file, or -1
    bool is_whole;  // `fd` is a regular file, read from its start
    bool fd_ended;  // it has no more to give
    bool has_given; // `block` went to the caller
    Str unread;     // of `input`
    Str block;

    Unpack *unpack; // NULL for plain bytes
    bool in_frame;  // the data may not end here
    z_stream gzip;
    ZSTD_DCtx *zstd;
    uint64_t packed, unpacked;

    char *input, *output; // a block each
};

bool bytes_check_growth(uint64_t packed, uint64_t unpacked, unsigned ratio, Error *error) {
    return unpacked <= LIMIT_UNPACK_FREE_BYTES || unpacked / ratio <= packed ||
           error_set(error, ERROR_INPUT,
                     "it unpacks to over %u times its size, which is the limit; if that is "
                     "meant, give the data as plain CSV or JSON",
                     ratio);
}

// Fills the whole of `input`, so that blocks do not depend on how a pipe was written.
static bool read_input(ByteStream *stream, Error *error) {
    size_t size = 0;
    while (size < BLOCK_SIZE && !stream->fd_ended) {
        if (!interrupt_check(error)) {
            return false;
        }
        ssize_t got = read(stream->fd, stream->input + size, BLOCK_SIZE - size);
        if (got < 0 && errno != EINTR) {
            return error_errno(error, ERROR_INPUT, "cannot be read");
        }
        stream->fd_ended = got == 0;
        size += got > 0 ? (size_t)got : 0;
    }
    stream->unread = (Str){stream->input, size};
    return true;
}

static bool unpack_gzip(ByteStream *stream, Error *error) {
    z_stream *gzip = &stream->gzip;
    if (!stream->in_frame && stream->unread.ptr[0] == '\0') {
        stream->unread = str_after(stream->unread, 1); // padding after a member
        return true;
    }
    gzip->next_in = (const Bytef *)stream->unread.ptr;
    gzip->avail_in = (uInt)stream->unread.len;
    gzip->next_out = (Bytef *)stream->output + stream->block.len;
    gzip->avail_out = (uInt)(BLOCK_SIZE - stream->block.len);
    int status = inflate(gzip, Z_NO_FLUSH);
    stream->unread = str_after(stream->unread, stream->unread.len - gzip->avail_in);
    stream->block.len = BLOCK_SIZE - gzip->avail_out;
    stream->in_frame = status != Z_STREAM_END;
    if (status == Z_STREAM_END) {
        status = inflateReset(gzip);
    }
    return status == Z_OK || status == Z_BUF_ERROR ||
           error_set(error, ERROR_INPUT, "damaged gzip data (%s)",
                     gzip->msg ? gzip->msg : zError(status));
}

static bool unpack_zstd(ByteStream *stream, Error *error) {
    ZSTD_inBuffer in = {stream->unread.ptr, stream->unread.len, 0};
    ZSTD_outBuffer out = {stream->output, BLOCK_SIZE, stream->block.len};
    size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);
    stream->unread = str_after(stream->unread, in.pos);
    stream->block.len = out.pos;
    stream->in_frame = status != 0;
    return !ZSTD_isError(status) ||
           error_set(error, ERROR_INPUT, "cannot unpack the zstd data (%s)",
                     ZSTD_getErrorName(status));
}

static bool unpack_block(ByteStream *stream, Error *error) {
    if (!stream->output && !(stream->output = malloc(BLOCK_SIZE))) {
        return error_memory(error);
    }
    stream->block = (Str){stream->output, 0};
    while (stream->block.len < BLOCK_SIZE) {
        if (stream->unread.len == 0 && !read_input(stream, error)) {
            return false;
        }
        size_t offered = stream->unread.len;
        size_t before = stream->block.len;
        if (offered == 0 && !stream->in_frame) {
            break;
        }
        if (!stream->unpack(stream, error)) {
            return false;
        }
        if (offered == 0 && stream->block.len == before && stream->in_frame) {
            return error_set(error, ERROR_INPUT, "the packed data is cut short");
        }
        stream->packed += offered - stream->unread.len;
    }
    stream->unpacked += stream->block.len;
    return bytes_check_growth(stream->packed, stream->unpacked, LIMIT_UNPACK_RATIO, error);
}

static bool read_block(ByteStream *stream, Error *error) {
    if (stream->unpack) {
        return unpack_block(stream, error);
    }
    if (stream->unread.len == 0 && !read_input(stream, error)) {
        return false;
    }
    stream->block = stream->unread;
    stream->unread.len = 0;
    return true;
}

static bool choose_unpacker(ByteStream *stream, Error *error) {
    Str start = stream->unread;
    if (str_starts_with(start, "\x1F\x8B")) {
        stream->unpack = unpack_gzip;
        return inflateInit2(&stream->gzip, GZIP_WINDOW_BITS) == Z_OK || error_memory(error);
    }
    // The second is the skippable frame that pzstd writes first.
    if (str_starts_with(start, "\x28\xB5\x2F\xFD") || str_starts_with(start, "P*M\x18")) {
        stream->unpack = unpack_zstd;
        stream->zstd = ZSTD_createDCtx();
        return stream->zstd || error_memory(error);
    }
    return true;
}

ByteStream *bytes_open(int fd, Error *error) {
    ByteStream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        error_memory(error);
        return NULL;
    }
    struct stat status;
    stream->fd = fd;
    stream->copy = -1;
    stream->is_whole =
        fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
    stream->input = malloc(BLOCK_SIZE);
    if (!(stream->input || error_memory(error)) || !read_input(stream, error) ||
        !choose_unpacker(stream, error) || !read_block(stream, error)) {
        bytes_close(stream);
        return NULL;
    }
    return stream;
}

void bytes_close(ByteStream *stream) {
    if (!stream) {
        return;
    }
    if (stream->unpack == unpack_gzip) {
        inflateEnd(&stream->gzip);
    }
    if (stream->copy >= 0) {
        close(stream->copy);
    }
    ZSTD_freeDCtx(stream->zstd);
    free(stream->input);
    free(stream->output);
    free(stream);
}

Str bytes_start(const ByteStream *stream) {
    return stream->block;
}

bool bytes_next(ByteStream *stream, Str *block, Error *error) {
    if (stream->has_given && !read_block(stream, error)) {
        return false;
    }
    stream->has_given = true;
    *block = stream->block;
    return true;
}

bool bytes_ended(const ByteStream *stream) {
    return stream->fd_ended;
}

int bytes_as_file(ByteStream *stream, Error *error) {
    if (stream->is_whole && !stream->unpack) {
        return stream->fd;
    }
    stream->copy = file_open_temporary(error);
    for (Str block; stream->copy >= 0 && bytes_next(stream, &block, error);) {
        if (block.len == 0) {
            return stream->copy;
        }
        if (!file_write_all(stream->copy, block)) {
            error_errno(error, ERROR_FAILED, "cannot write a temporary copy");
            break;
        }
    }
    return -1;
}
