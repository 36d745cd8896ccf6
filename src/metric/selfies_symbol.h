// What one SELFIES symbol, with its brackets, stands for.
#ifndef ASSAY_METRIC_SELFIES_SYMBOL_H
#define ASSAY_METRIC_SELFIES_SYMBOL_H

#include "base/buffer.h"

enum { SELFIES_MOST_BONDS = 8 };

typedef enum { SYMBOL_INVALID, SYMBOL_ATOM, SYMBOL_BRANCH, SYMBOL_RING, SYMBOL_END } SymbolKind;

typedef struct {
    Str isotope, element, chirality, charge; // as SMILES writes them; may be empty
    int hydrogens;
    bool is_bare; // written without brackets, so its hydrogens are implied
    int capacity; // for bonds, counted by their order
} SelfiesAtom;

typedef struct {
    SymbolKind kind;
    int order;        // of the bond that it asks for
    char slashes[2];  // '/', '\\' or 0: at the bond's start, and for a ring at its end
    int digit_count;  // how many of the next symbols spell a branch's or ring's length
    SelfiesAtom atom; // borrows from the text
} SelfiesSymbol;

SelfiesSymbol selfies_symbol_read(Str text);
// Its value as a hexadecimal digit of a length. Any symbol has one.
size_t selfies_symbol_digit(Str text);

void selfies_atom_write(const SelfiesAtom *atom, Buffer *smiles);

#endif
