#include "chem/pair.h"

#include <math.h>

#include "metric/edit_distance.h"
#include "metric/selfies.h"

_Static_assert((int)MOLECULE_MAX_SELFIES <= (int)SELFIES_MAX_LENGTH, "the decoder must take them");

// Two raw strings are compared up to this product of their lengths, which takes under a second.
static const double most_raw_cells = 1e10;

const char *const MOLECULE_STATUS_NAMES[MOLECULE_STATUS_COUNT] = {
    "ok",      "empty",   "invalid",       "too_long", "too_slow",
    "too_big", "crashed", "bad_reference", "no_rdkit",
};

const char *const MOLECULE_METRIC_NAMES[MOLECULE_METRIC_COUNT] = {
    "valid", "exact", "exact_string", "levenshtein", "maccs", "rdk", "morgan",
};

typedef struct {
    MoleculeStatus status;
    Str smiles; // absent unless the status is MOLECULE_OK
    Buffer decoded;
} Side;

// RDKit stops at white space and drops bytes beyond ASCII from the ends, so "I cannot help" would
// be hydrogen iodide. One word may follow, as a name does on a line of a SMILES file.
static bool is_prose(Str text) {
    size_t gaps = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        if (byte == ' ' || byte == '\t') {
            gaps += i > 0 && text.ptr[i - 1] != ' ' && text.ptr[i - 1] != '\t';
        } else if (byte < ' ' || byte > '~') {
            return true;
        }
    }
    return gaps > 1 || str_starts_with(text, "I ");
}

static bool read_side(Side *side, Str text, MoleculeNotation notation, bool upstream,
                      Error *error) {
    bool may_be_selfies = notation == NOTATION_SELFIES ||
                          (notation == NOTATION_DETECT && !upstream && selfies_is_likely(text));
    bool is_selfies = may_be_selfies && text.len <= MOLECULE_MAX_SELFIES &&
                      selfies_decode(text, &side->decoded) && side->decoded.len > 0;
    Str smiles = is_selfies ? buffer_str(&side->decoded) : text;
    if (text.len == 0) {
        side->status = MOLECULE_EMPTY;
    } else if (smiles.len > MOLECULE_MAX_SMILES) {
        side->status = MOLECULE_TOO_LONG;
    } else if ((notation == NOTATION_SELFIES && !is_selfies) || (!upstream && is_prose(smiles))) {
        side->status = MOLECULE_INVALID;
    } else {
        side->smiles = smiles;
    }
    return buffer_check(&side->decoded, error);
}

static void settle(Side *side, MoleculeStatus death, Str canonical) {
    if (side->status == MOLECULE_OK && !canonical.ptr) {
        side->status = death != MOLECULE_OK ? death : MOLECULE_INVALID;
    }
}

// When the helper dies, the reference alone shows which of the two is to blame.
static bool consult(RdkitProcess *rdkit, Side *reference, Side *prediction, RdkitAnswer *answer,
                    Error *error) {
    if (!rdkit_process_ask(rdkit, reference->smiles, prediction->smiles, answer, error)) {
        return false;
    }
    MoleculeStatus death = answer->status;
    if (death != MOLECULE_OK && reference->smiles.ptr && prediction->smiles.ptr &&
        !rdkit_process_ask(rdkit, reference->smiles, (Str){0}, answer, error)) {
        return false;
    }
    settle(reference, answer->status, answer->reference);
    settle(prediction, death, answer->prediction);
    return true;
}

static bool set_distance(MoleculeScore *score, Str a, Str b, Error *error) {
    size_t distance = 0;
    bool ok = edit_distance(a, b, &distance, error);
    score->values[MOLECULE_LEVENSHTEIN] = (double)distance;
    return ok;
}

static bool score_valid(const WireReply *reply, bool upstream, MoleculeScore *score, Error *error) {
    double *values = score->values;
    values[MOLECULE_VALID] = 1;
    // Upstream, any two molecules that have no InChI are equal.
    values[MOLECULE_EXACT] = reply->same_inchi && (upstream || !reply->lacks_inchi);
    values[MOLECULE_MACCS] = reply->maccs;
    values[MOLECULE_RDK] = reply->rdk;
    values[MOLECULE_MORGAN] = reply->morgan;
    return set_distance(score, score->reference_canonical, score->prediction_canonical, error);
}

static bool score_not_valid(const MoleculePair *pair, MoleculeScore *score, Error *error) {
    double *values = score->values;
    if (!pair->upstream && score->status == MOLECULE_BAD_REFERENCE) {
        values[MOLECULE_EXACT_STRING] = NAN;
        return true;
    }
    values[MOLECULE_VALID] = values[MOLECULE_EXACT] = 0;
    if (!pair->upstream) {
        values[MOLECULE_MACCS] = values[MOLECULE_RDK] = values[MOLECULE_MORGAN] = 0;
        values[MOLECULE_LEVENSHTEIN] = (double)score->reference_canonical.len;
        return true;
    }
    return pair->prediction.len == 0 ||
           (double)pair->reference.len * (double)pair->prediction.len > most_raw_cells ||
           set_distance(score, pair->reference, pair->prediction, error);
}

bool pair_score(RdkitProcess *rdkit, const MoleculePair *pair, Arena *arena, MoleculeScore *score,
                Error *error) {
    Str wanted = pair->upstream ? pair->reference : str_trim(pair->reference);
    Str given = pair->upstream ? pair->prediction : str_trim(pair->prediction);
    *score = (MoleculeScore){.status = MOLECULE_NO_RDKIT};
    for (size_t i = 0; i < MOLECULE_METRIC_COUNT; i++) {
        score->values[i] = NAN;
    }
    score->values[MOLECULE_EXACT_STRING] = given.len > 0 && str_equal(wanted, given);
    if (!rdkit) {
        return true;
    }
    Side reference = {0};
    Side prediction = {0};
    RdkitAnswer answer;
    bool ok = read_side(&reference, wanted, NOTATION_DETECT, pair->upstream, error) &&
              read_side(&prediction, given, pair->notation, pair->upstream, error) &&
              consult(rdkit, &reference, &prediction, &answer, error);
    buffer_free(&reference.decoded);
    buffer_free(&prediction.decoded);
    if (!ok) {
        return false;
    }
    score->reference_status = reference.status;
    score->status = reference.status == MOLECULE_OK ? prediction.status : MOLECULE_BAD_REFERENCE;
    score->reference_canonical = arena_copy(arena, answer.reference);
    score->prediction_canonical = arena_copy(arena, answer.prediction);
    return arena_check(arena, error) &&
           (score->status == MOLECULE_OK ? score_valid(&answer.reply, pair->upstream, score, error)
                                         : score_not_valid(pair, score, error));
}
