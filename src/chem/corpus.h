// The figures that need a whole set of molecules: BLEU and the Fréchet ChemNet Distance. They
// need only what can be stored of each MoleculeScore, and memory does not grow with the set.
#ifndef ASSAY_CHEM_CORPUS_H
#define ASSAY_CHEM_CORPUS_H

#include "base/buffer.h"
#include "chem/molecule.h"

typedef struct {
    // NAN where there is no value.
    double bleu;       // with strict scoring, a prediction that is not valid counts as empty
    double bleu_valid; // over valid pairs alone
    double fcd;        // never scaled
    int64_t fcd_references;
    int64_t fcd_predictions;
    // A sentence for the user, or "": why `fcd` is NAN and the cure, or that the sets are small.
    char fcd_note[1200];
} MoleculeFigures;

typedef struct MoleculeCorpus MoleculeCorpus;

MoleculeCorpus *molecule_corpus_new(bool upstream, Error *error);
// Takes NULL.
void molecule_corpus_free(MoleculeCorpus *corpus);

// Add every pair, whatever its status.
bool molecule_corpus_add(MoleculeCorpus *corpus, MoleculeStatus status, Str reference_canonical,
                         Str prediction_canonical, Error *error);

// Blocks for some milliseconds a molecule, and gets ChemNet's weights on first use. Missing weights
// or a missing helper are no failure: they give a note. For the main thread only.
bool molecule_corpus_finish(MoleculeCorpus *corpus, MoleculeFigures *figures, Error *error);

// For `assay doctor`: says where FCD's weights are or will come from, or what is missing and the
// cure. Makes no network call.
bool molecule_fcd_check(Buffer *found, Error *fault);

#endif
