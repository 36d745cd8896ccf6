"""Converts a folder of safetensors weights to GGUF with llama.cpp's own converter.

usage: convert_weights.py FOLDER WORK_FOLDER OUT_FILE TYPE NAME

The converter sees a copy of the folder that holds only weights and settings, and Transformers is
kept from loading code. The last line printed says why a conversion failed.
"""

import json
import math
import runpy
import shutil
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

import gguf
from transformers import dynamic_module_utils

CONVERTER = "convert_hf_to_gguf.py"
DATA_ENDINGS = {".safetensors", ".json", ".txt", ".model"}


def refuse_code(*_arguments: object, **_options: object) -> NoReturn:
    sys.exit("the model needs code from its repository, which assay never runs")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as fault:
        sys.exit(f"{path.name}: {fault}")


def replace_json(path: Path, content: dict[str, Any]) -> None:
    path.unlink(missing_ok=True)  # a link to the original
    path.write_text(json.dumps(content))


def stage(source: Path, staged: Path) -> dict[str, Any]:
    """Links the files into `staged`, in the forms that the converter knows. Returns the config."""
    staged.mkdir()
    for path in source.iterdir():
        if path.suffix in DATA_ENDINGS:
            (staged / path.name).symlink_to(path.resolve())

    # The converter would silently miss both of these newer forms.
    config = read_json(staged / "config.json")
    for section in (config, config.get("text_config") or {}):
        rope = dict(section.pop("rope_parameters", None) or {})
        if rope and "rope_theta" not in rope:
            sys.exit("the converter does not know this model's rope_parameters")
        if rope:
            section["rope_theta"] = rope.pop("rope_theta")
        if rope.get("rope_type", "default") != "default":
            section["rope_scaling"] = rope
    replace_json(staged / "config.json", config)
    if (template := source / "chat_template.jinja").exists():
        settings = staged / "tokenizer_config.json"
        known = read_json(settings) if settings.exists() else {}
        replace_json(settings, known | {"chat_template": template.read_text(encoding="utf-8")})
    return config


def check_rope(config: dict[str, Any], converted: Path) -> None:
    """A wrong base gives a model that loads and answers, only worse."""
    wanted = (config.get("text_config") or config).get("rope_theta")
    fields = gguf.GGUFReader(converted).fields
    bases = [field.contents() for key, field in fields.items() if key.endswith(".rope.freq_base")]
    found = bases[0] if bases else 10000  # llama.cpp's default
    if wanted is not None and not math.isclose(found, wanted, rel_tol=1e-6):
        sys.exit(f"the converter wrote rope.freq_base {found}, but the config says {wanted}")


def main(source: str, work: str, out: str, number_type: str, name: str) -> None:
    converter = shutil.which(CONVERTER, path=Path(sys.executable).parent) or shutil.which(CONVERTER)
    if not converter:
        sys.exit(f"{CONVERTER} is neither beside {sys.executable} nor on PATH")
    # For some architectures the converter passes trust_remote_code=True.
    dynamic_module_utils.get_cached_module_file = refuse_code
    staged = Path(work) / "model"
    config = stage(Path(source), staged)
    options = [f"--outfile={out}", f"--outtype={number_type}", f"--model-name={name}"]
    sys.argv = [converter, str(staged), *options]
    try:
        runpy.run_path(converter, run_name="__main__")
    except Exception as fault:
        # Many of its checks are bare assertions, where only the line tells what is wrong.
        reason = (
            str(fault).strip().split("\n")[0] or traceback.extract_tb(fault.__traceback__)[-1].line
        )
        sys.exit(f"{type(fault).__name__}: {reason}")
    check_rope(config, Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
