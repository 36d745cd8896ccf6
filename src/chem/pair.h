// The two scorings of one pair.
#ifndef ASSAY_CHEM_PAIR_H
#define ASSAY_CHEM_PAIR_H

#include "base/arena.h"
#include "chem/rdkit_process.h"

// `rdkit` is NULL where there is none. `arena` gets the score's strings.
bool pair_score(RdkitProcess *rdkit, const MoleculePair *pair, Arena *arena, MoleculeScore *score,
                Error *error);

#endif
