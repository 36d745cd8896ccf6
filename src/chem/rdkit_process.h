// One assay-rdkit process, started when it is needed and again after it dies.
#ifndef ASSAY_CHEM_RDKIT_PROCESS_H
#define ASSAY_CHEM_RDKIT_PROCESS_H

#include <stdatomic.h>

#include "base/process.h"
#include "chem/molecule.h"
#include "chem/wire.h"

// The owner sets the first two fields. The process ends with the thread that started it.
typedef struct {
    double seconds;               // of CPU for a request
    const atomic_bool *cancelled; // if not NULL, it or Ctrl-C ends any wait
    Process process;
    int socket;
    WireGreeting greeting;
    Buffer message;
} RdkitProcess;

typedef struct {
    MoleculeStatus status; // MOLECULE_OK, or how the helper died
    WireReply reply;
    Str reference, prediction; // canonical or absent, and valid until the next request
} RdkitAnswer;

// Either string may be absent, and neither may be over MOLECULE_MAX_SMILES. False if no helper can
// be run.
bool rdkit_process_ask(RdkitProcess *rdkit, Str reference, Str prediction, RdkitAnswer *answer,
                       Error *error);
void rdkit_process_end(RdkitProcess *rdkit);

#endif
