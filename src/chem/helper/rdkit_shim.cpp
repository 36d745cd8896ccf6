#include "chem/helper/rdkit_shim.h"

#include <cstdlib>
#include <memory>
#include <new>
#include <string>

#include <DataStructs/ExplicitBitVect.h>
#include <GraphMol/Fingerprints/Fingerprints.h>
#include <GraphMol/Fingerprints/MACCS.h>
#include <GraphMol/Fingerprints/MorganFingerprints.h>
#include <GraphMol/SmilesParse/SmilesParse.h>
#include <GraphMol/SmilesParse/SmilesWrite.h>
#include <GraphMol/inchi.h>
#include <RDGeneral/versions.h>

struct Molecule {
    std::unique_ptr<RDKit::ROMol> graph;
    std::string canonical;
    bool was_canonical = false;
    std::string inchi;
    std::unique_ptr<ExplicitBitVect> maccs;
    std::unique_ptr<ExplicitBitVect> rdk;
    std::unique_ptr<RDKit::SparseIntVect<std::uint32_t>> morgan;
};

namespace {

constexpr unsigned MORGAN_RADIUS = 2;
constexpr unsigned TAME_ATOMS = 100;
constexpr unsigned TAME_SPARE_BONDS = 5;
constexpr unsigned TAME_DEGREE = 4;

std::unique_ptr<RDKit::ROMol> parse(const std::string &smiles) {
    try {
        return RDKit::v2::SmilesParse::MolFromSmiles(smiles);
    } catch (const std::exception &) {
        return nullptr;
    }
}

// RDKit's own function gives two empty fingerprints 1 up to 2025.09, and 0 after it.
double tanimoto(const ExplicitBitVect &a, const ExplicitBitVect &b) {
    unsigned either = (a | b).getNumOnBits();
    return either == 0 ? 1.0 : static_cast<double>((a & b).getNumOnBits()) / either;
}

} // namespace

const char *rdkit_start(void) {
    std::set_new_handler([] { std::_Exit(WIRE_EXIT_MEMORY); });
    return RDKit::rdkitVersion;
}

Molecule *rdkit_read(const char *smiles, size_t length) {
    std::string text(smiles, length);
    auto molecule = std::make_unique<Molecule>();
    molecule->graph = parse(text);
    if (!molecule->graph) {
        return nullptr;
    }
    molecule->canonical = RDKit::MolToSmiles(*molecule->graph);
    molecule->was_canonical = molecule->canonical == text;
    return molecule.release();
}

void rdkit_free(Molecule *molecule) {
    delete molecule;
}

const char *rdkit_canonical(const Molecule *molecule) {
    return molecule->canonical.c_str();
}

bool rdkit_is_tame(const Molecule *molecule) {
    const RDKit::ROMol &graph = *molecule->graph;
    bool is_tame = graph.getNumAtoms() <= TAME_ATOMS &&
                   graph.getNumBonds() <= graph.getNumAtoms() + TAME_SPARE_BONDS;
    for (const RDKit::Atom *atom : graph.atoms()) {
        is_tame = is_tame && atom->getDegree() <= TAME_DEGREE;
    }
    return is_tame;
}

void rdkit_describe(Molecule *molecule) {
    // Read again from the canonical string, every spelling of a molecule gets the same figures.
    auto again = molecule->was_canonical ? nullptr : parse(molecule->canonical);
    const RDKit::ROMol &graph = again ? *again : *molecule->graph;
    try {
        RDKit::ExtraInchiReturnValues unused;
        molecule->inchi = RDKit::MolToInchi(graph, unused, "-AuxNone");
    } catch (const std::exception &) {
        molecule->inchi.clear();
    }
    molecule->maccs.reset(RDKit::MACCSFingerprints::getFingerprintAsBitVect(graph));
    molecule->rdk.reset(RDKit::RDKFingerprintMol(graph));
    molecule->morgan.reset(RDKit::MorganFingerprints::getFingerprint(graph, MORGAN_RADIUS));
}

void rdkit_compare(const Molecule *a, const Molecule *b, WireReply *reply) {
    reply->same_inchi = a->inchi == b->inchi;
    reply->lacks_inchi = a->inchi.empty() || b->inchi.empty();
    reply->maccs = tanimoto(*a->maccs, *b->maccs);
    reply->rdk = tanimoto(*a->rdk, *b->rdk);
    reply->morgan = RDKit::TanimotoSimilarity(*a->morgan, *b->morgan);
}
