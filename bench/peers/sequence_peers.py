"""Scores pairs with the Python libraries. Prints each one's CPU seconds, and its values by pair.

usage: sequence_peers.py GENES PROTEINS
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import Levenshtein
import parasail
from Bio.Align import Alignment, PairwiseAligner, substitution_matrices

with warnings.catch_warnings(action="ignore"):
    from Bio import pairwise2

Values = dict[str, float]

GENES = PairwiseAligner(match_score=1, mismatch_score=-1, open_gap_score=-2, extend_gap_score=-1)
PROTEINS = PairwiseAligner(
    substitution_matrix=substitution_matrices.load("BLOSUM45"),
    open_gap_score=-11,
    extend_gap_score=-1,
)
BASES = parasail.matrix_create("ACGT", 1, -1)


def identity(alignment: Alignment) -> float:
    return float(alignment.counts().identities / alignment.length)


def edit_share(reference: str, given: str) -> float:
    return float(Levenshtein.distance(given, reference) / max(len(given), len(reference)))


def gene_biopython(reference: str, given: str) -> Values:
    best = GENES.align(given, reference)[0]
    return {
        "identity": identity(best),
        "similarity": best.score / best.length,
        "levenshtein": edit_share(reference, given),
    }


# parasail breaks ties in its own way, so its identity is not compared.
def gene_parasail(reference: str, given: str) -> Values:
    parasail.nw_stats_scan_16(given, reference, 2, 1, BASES)
    return {"levenshtein": edit_share(reference, given)}


def protein_pairwise2(reference: str, given: str) -> Values:
    common = pairwise2.align.localxx(given, reference, score_only=True)
    return {"align": 2 * common / (len(given) + len(reference))}


def protein_biopython(reference: str, given: str) -> Values:
    return {"identity": identity(PROTEINS.align(given, reference)[0])}


def protein_parasail(reference: str, given: str) -> Values:
    parasail.nw_stats_scan_16(given, reference, 11, 1, parasail.blosum45)
    return {}


def timed(peer: Callable[[str, str], Values], path: str) -> dict[str, object]:
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    started = time.process_time()
    values = [peer(row["reference"], row["prediction"]) for row in rows]
    return {"cpu": time.process_time() - started, "values": values}


if __name__ == "__main__":
    files = {"gene": sys.argv[1], "protein": sys.argv[2]}
    peers = [gene_biopython, gene_parasail, protein_pairwise2, protein_biopython, protein_parasail]
    print(json.dumps({p.__name__: timed(p, files[p.__name__.split("_")[0]]) for p in peers}))
