"""Scores pairs of SMILES strings with RDKit from Python, as `assay metric molecule` does.

usage: rdkit_molecules.py PAIRS

Prints a JSON line for each pair, and then the CPU seconds that it took after its imports. It does
the least that gives the same figures: each string is parsed once.
"""

import json
import sys
import time
from pathlib import Path

import Levenshtein
from rdkit import Chem, DataStructs, RDLogger
from rdkit.Chem import MACCSkeys, rdFingerprintGenerator

FINGERPRINTS = {
    "maccs": MACCSkeys.GenMACCSKeys,
    "rdk": Chem.RDKFingerprint,
    "morgan": rdFingerprintGenerator.GetMorganGenerator(radius=2).GetSparseCountFingerprint,
}


def score(reference: str, prediction: str) -> dict[str, float]:
    a, b = Chem.MolFromSmiles(reference), Chem.MolFromSmiles(prediction)
    if not prediction or a is None or b is None:
        return {"valid": False}
    return {
        "valid": True,
        "exact": Chem.MolToInchi(a) == Chem.MolToInchi(b),
        "levenshtein": Levenshtein.distance(Chem.MolToSmiles(a), Chem.MolToSmiles(b)),
    } | {name: DataStructs.TanimotoSimilarity(of(a), of(b)) for name, of in FINGERPRINTS.items()}


if __name__ == "__main__":
    RDLogger.DisableLog("rdApp.*")
    started = time.process_time()
    for line in Path(sys.argv[1]).read_text().splitlines():
        row = json.loads(line)
        print(json.dumps(score(row["reference"], row["prediction"])))
    print(time.process_time() - started)
