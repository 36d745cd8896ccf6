// What assay and its two helper programs say to each other. They are built together, so the
// structures travel as they are.
#ifndef ASSAY_CHEM_WIRE_H
#define ASSAY_CHEM_WIRE_H

#include <stdint.h>

// assay-rdkit reads and writes one socket, which is its standard input. It starts with a greeting,
// and then answers each request. The two strings follow each request and each reply.
enum { WIRE_ABSENT = -1, WIRE_EXIT_MEMORY = 77 };

typedef struct {
    char version[32];
} WireGreeting;

typedef struct {
    int32_t lengths[2]; // of the reference and the prediction, or WIRE_ABSENT
    double seconds;     // of CPU, after which SIGPROF ends the helper
} WireRequest;

typedef struct {
    int32_t lengths[2]; // of the canonical strings, or WIRE_ABSENT for what is no molecule
    // The rest is set if both are molecules.
    int32_t same_inchi;
    int32_t lacks_inchi; // InChI cannot describe one of them, whose string is then empty
    double maccs, rdk, morgan;
} WireReply;

// `assay-fcd WEIGHTS THREADS REFERENCE_PADDING PREDICTION_PADDING` reads a line for each molecule,
// which is one of these letters and a SMILES string, and prints the distance.
enum { WIRE_REFERENCE = 'r', WIRE_PREDICTION = 'p', WIRE_BOTH = 'b' };

// ChemNet's input has this many rows, unless a string and its end mark need more.
enum { CHEMNET_PADDING = 350 };

#endif
