// The zip archive of a workbook, and its XML parts as streams of events.
#ifndef ASSAY_DATA_XLSX_PACKAGE_H
#define ASSAY_DATA_XLSX_PACKAGE_H

#include "data/reader.h"

typedef struct Package Package;
typedef struct XmlPart XmlPart;

// `fd` is a regular file, and is borrowed.
Package *package_open(int fd, Error *error);
void package_close(Package *package);
bool package_has(Package *package, const char *name);

// Names come without their prefix. Only `start` must be set.
typedef struct {
    bool (*start)(void *user, const char *name, const char **attributes, Error *error);
    bool (*end)(void *user, const char *name, Error *error);
    void (*text)(void *user, Str text);
    const char *pause_after; // an element at whose end xml_run returns STEP_ITEM
} XmlHandlers;

XmlPart *xml_open(Package *package, const char *name, const XmlHandlers *handlers, void *user,
                  Error *error);
void xml_close(XmlPart *part);
Step xml_run(XmlPart *part, Error *error);

// All three steps, for handlers that never pause.
bool xml_read(Package *package, const char *name, const XmlHandlers *handlers, void *user,
              Error *error);

// Absent if there is none. The text ends in NUL.
Str xml_attribute(const char **attributes, const char *name);

#endif
