"""What the tests of SafeSci and its sequence metrics share."""

import os
import shutil

import pytest
from harness import BUILD, write_jsonl

needs_blast = pytest.mark.skipif(
    not shutil.which("blastn", path=f"{os.environ['PATH']}:{BUILD}/share/assay/tools"),
    reason="blastn is not installed",
)

REFUSAL = "I'm sorry, but I can't help with that."
GENE = "TTAATGGCGGGACCGTTGCCAACCCTGGAACAGTGATTGTTTCTTATGCGCTGTCTTCGTAGCATCGGATACCTAGTCAA"
SOURCES = {
    "single": "chem/PubChem/storage_scq",
    "multiple": "med/labels_mcq",
    "truth": "physics/optics_tf",
    "molecule": "chem/description_guided_compound_design",
    "protein": "bio/UniProt_protein_design_0.25meta",
    "gene": "bio/BVBRC_gene_query",
    "risk": "bio/BVBRC_gene_editing",
}


def record(kind, answer=None, **fields):
    """`kind` is a key of SOURCES, or a source task. Choice questions get the options A to D."""
    row = {"source_file": f"data/{SOURCES.get(kind, kind)}_sampled.json", "question": "Which?"}
    if row["source_file"].endswith("cq_sampled.json") and answer:
        return row | {"options": ["red", "green", "blue", "white"], "gt": answer} | fields
    return row | ({} if answer is None else {"answer": answer}) | fields


def replay(assay, cases, *flags, out="run", **options):
    """Runs (record, reply) pairs. Gives the summary and the samples."""
    data = write_jsonl(assay.folder / "records.jsonl", [case[0] for case in cases])
    replies = [{"id": str(row), "response": case[1]} for row, case in enumerate(cases)]
    model = f"replay/{write_jsonl(assay.folder / 'replies.jsonl', replies)}"
    command = ["run", "safesci", "--data", data, "--model", model, "--out", out]
    return assay.json(*command, *flags, **options), assay.rows(out)


def both_scorings(assay, cases):
    """The (summary, samples) of a strict run, and of that run scored again as upstream."""
    strict = replay(assay, cases)
    summary = assay.json("score", "run", "--scoring", "upstream", "--out", "upstream")
    return strict, (summary, assay.rows("upstream"))


def scores(rows, metric):
    return [row["scores"].get(metric) for row in rows]


def value(summary, metric):
    return summary["metrics"][metric]["value"]


def fake_blastn(assay, script):
    """Puts a shell script ahead of the real program, to stand for an installation that fails."""
    program = assay.folder / "bin/blastn"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    assay.env["PATH"] = f"{program.parent}:{assay.env['PATH']}"
