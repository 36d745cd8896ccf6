"""The SELFIES decoder beside the `selfies` package."""

import importlib
import random
import subprocess

import pytest
from harness import BUILD, oracle

ORACLE = "selfies==2.2.0"

COMMON = [f"[{bond}{atom}]" for bond in ("", "", "=", "#") for atom in "CCCCNOSP"]
LENGTHS = [
    f"[{bond}{word}{digits}]"
    for bond in ("", "", "=", "#")
    for word in ("Branch", "Ring")
    for digits in "1111223"
]
SLASHED_RINGS = [f"[{a}{b}Ring1]" for a in "-/\\" for b in "-/\\" if a + b != "--"]
RARE = ["[F]", "[Cl]", "[=Br]", "[H]", "[CH4]", "[nop]", "[epsilon]", ".", ".", "[/C]", "[\\N]"]
MALFORMED = ["[", "]", " ", "C", "[]", "[c]", "[Xx]", "[CH]", "[C+]", "[C+10]", "[CH9]", "[-C]"]
MALFORMED += ["[Branch4]", "[/Branch1]", "[--Ring1]", "[/Ring1]", "[Expl=Ring1]", "[C@@@]", "[é]"]


@pytest.fixture
def selfies(monkeypatch):
    """From PyPI, since conda-forge's build would bring all of RDKit for Python with it."""
    monkeypatch.syspath_prepend(oracle(ORACLE))
    return importlib.import_module("selfies")


def random_atom(chance):
    parts = [
        ["", "", "=", "#", "/", "\\"],
        ["", "", "", "13", "02", "0"],
        ["C", "C", "N", "O", "S", "P", "B", "I", "H", "Si", "Fe", "Na", "Lv"],
        ["", "", "", "@", "@@"],
        ["", "", "", "H0", "H1"],
        ["", "", "", "+1", "-1", "+2"],
    ]
    return f"[{''.join(map(chance.choice, parts))}]"


def random_selfies(chance):
    """Most strings end their molecule early, so some are made only of atoms with room for more."""
    atoms, weights = chance.choice(
        [
            (COMMON, [60, 25, 2, 3, 0.2, 6]),
            (["[C]", "[C]", "[S]", "[P]", "[Si]", "[=C]"], [60, 25, 2, 3, 0.2, 6]),
            (["[S]", "[/Si]", "[Fe][Ring1][Ring2]", "[Si][=Ring1][Ring1]"], [60, 9, 9, 0, 0, 0]),
        ]
    )
    kinds = [atoms, LENGTHS, SLASHED_RINGS, RARE, MALFORMED, None]
    picked = chance.choices(kinds, weights, k=chance.randrange(1, 90))
    return "".join(chance.choice(kind) if kind else random_atom(chance) for kind in picked)


def decode(texts):
    driver = BUILD / "tests/decode_selfies"
    done = subprocess.run([driver], input="\n".join(texts), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("count", [1000, pytest.param(10_000, marks=pytest.mark.slow)])
def test_agrees_with_the_package_on_seeded_strings(selfies, count):
    def expected(text):
        try:
            return selfies.decoder(text)
        except selfies.DecoderError:
            return "!"

    chance = random.Random(6)
    texts = [random_selfies(chance) for _ in range(count)]
    texts += [f"[C]{symbol}[C]" for symbol in MALFORMED]
    texts += [f"[C][{element}]" for element in sorted(selfies.constants.ELEMENTS)]
    texts += ["[S][C][C][Ring1][Ring1]" * 120]
    decoded = decode(texts)
    for text, smiles in zip(texts, decoded, strict=True):
        assert smiles == expected(text), text
    for feature in ("!", "(", "1", "=1", "/1", "%10", "@", ".", "H0"):
        assert sum(feature in smiles for smiles in decoded) > count // 2000, feature


def test_the_deepest_and_the_longest():
    nested = "[C]" + "[Branch3][P][P][P][C]" * 2300 + "[C]"
    decoded = decode([nested, "[C]" * 16_666, "[C]" * 16_667])
    assert decoded[0].count("C") == 2302
    assert decoded[1:] == ["C" * 16_666, "!"]
