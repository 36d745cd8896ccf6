// The bytes of a file or pipe in blocks, unpacked if they are gzip or zstd.
#ifndef ASSAY_DATA_BYTES_H
#define ASSAY_DATA_BYTES_H

#include "base/buffer.h"

typedef struct ByteStream ByteStream;

// `fd` is borrowed.
ByteStream *bytes_open(int fd, Error *error);
void bytes_close(ByteStream *stream);

// The first block, to tell the format by. Valid until bytes_next, which gives it again.
Str bytes_start(const ByteStream *stream);
// The block is empty at the end, and valid until the next call.
bool bytes_next(ByteStream *stream, Str *block, Error *error);
// Whether the file or pipe has given its last byte.
bool bytes_ended(const ByteStream *stream);

// For formats that are not read in order: the whole content as a regular file, which is a
// temporary copy where need be. The descriptor belongs to the stream. -1 on a fault.
int bytes_as_file(ByteStream *stream, Error *error);

// Refuses data that grows as only a decompression bomb does.
bool bytes_check_growth(uint64_t packed, uint64_t unpacked, unsigned ratio, Error *error);

#endif
