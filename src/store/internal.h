// For src/store only.
#ifndef ASSAY_STORE_INTERNAL_H
#define ASSAY_STORE_INTERNAL_H

#include "store/database.h"
#include "store/store.h"

struct Store {
    Database database;
    Path folder;
    int lock;         // -1 unless it is the owner
    double synced_at; // when a transaction last began that syncs
    bool syncs;
};

// query_start for a statement that writes: opens the transaction first if need be.
Query store_write(Store *store, const char *sql);

#endif
