// A C face for the little that assay needs of RDKit. It is for a process that may die: any failure
// other than a string that is no molecule ends it.
#ifndef ASSAY_CHEM_HELPER_RDKIT_SHIM_H
#define ASSAY_CHEM_HELPER_RDKIT_SHIM_H

#include <stdbool.h>
#include <stddef.h>

#include "chem/wire.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Molecule Molecule;

// Call first. Gives RDKit's version.
const char *rdkit_start(void);

// NULL if RDKit refuses the string.
Molecule *rdkit_read(const char *smiles, size_t length);
void rdkit_free(Molecule *molecule);
const char *rdkit_canonical(const Molecule *molecule);

// Whether it is so small and plainly bonded that rdkit_describe is sure to be quick.
bool rdkit_is_tame(const Molecule *molecule);
// Works out the InChI and the fingerprints, which rdkit_compare needs of both sides.
void rdkit_describe(Molecule *molecule);
void rdkit_compare(const Molecule *a, const Molecule *b, WireReply *reply);

#ifdef __cplusplus
}
#endif

#endif
