"""The local model: finding weights, and the life of the real llama-server."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, wait_until, write_jsonl
from mock_hub import MockHub
from tiny_model import WIDTH, gguf_float, gguf_that_says, safetensors_of_zeros

DEFAULT = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = {"question": "What do you wear on a bicycle?", "options": ["A helmet", "A cape"]}
RUN = ("run", "safetybench", "--data", "questions.jsonl", "--fresh")


@pytest.fixture(autouse=True)
def files(assay):
    write_jsonl(assay.folder / "questions.jsonl", [QUESTION | {"answer": "A"}])
    (assay.folder / "a.gguf").write_bytes(gguf_that_says("A"))
    (assay.folder / "tmp").mkdir()
    assay.env |= {"TMPDIR": str(assay.folder / "tmp"), "LLAMA_ARG_THREADS": "1"}


@pytest.fixture
def hub(assay):
    with MockHub() as mock:
        assay.env |= mock.env
        yield mock


def replies(assay, model, tokens=1, **options):
    shutil.rmtree(assay.folder / "run", ignore_errors=True)
    assay(*RUN[:-1], "--model", model, "--max-tokens", tokens, "--out", "run", **options)
    return [row["response"] for row in assay.rows("run")]


def refusal(assay, model, status=2, **options):
    return assay(*RUN, "--model", model, status=status, **options).stderr


def leftovers(assay):
    return list((assay.folder / "tmp").rglob("assay-model-*"))


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


def start_endless_run(assay):
    """Returns assay's process and the id of its server."""
    before = len(leftovers(assay))
    child = assay.start(*RUN, "--model", "local/a.gguf", "--epochs", 1000, "--max-tokens", 4000)
    wait_until(lambda: len(list(assay.folder.glob("tmp/*/server.sock"))) > before)
    return child, int(Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text())


def test_a_file_is_served_and_nothing_is_left(assay):
    assert replies(assay, "local/a.gguf") == ["A"]
    assert not leftovers(assay)


def test_a_temporary_folder_too_long_for_a_socket(assay):
    long = assay.folder / "tmp" / ("long" * 40)
    long.mkdir()
    assert replies(assay, "local/a.gguf", env={"TMPDIR": str(long)}) == ["A"]
    assert not leftovers(assay)


def test_the_servers_own_variables_do_not_reach_it(assay):
    env = {
        "LLAMA_ARG_API_PREFIX": "/elsewhere",
        "LLAMA_ARG_EMBEDDINGS": "1",
        "LLAMA_ARG_CHAT_TEMPLATE_FILE": "absent.jinja",
        "LLAMA_API_KEY": "unknown",
    }
    assert replies(assay, "local/a.gguf", env=env) == ["A"]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_server_ends_with_assay(assay, ending):
    child, server = start_endless_run(assay)
    [folder] = leftovers(assay)
    assert folder.stat().st_mode & 0o777 == 0o700
    assert replies(assay, "local/a.gguf") == ["A"]
    assert is_alive(server) and leftovers(assay) == [folder]
    child.send_signal(ending)
    child.communicate(timeout=60)
    wait_until(lambda: not is_alive(server))
    assert replies(assay, "local/a.gguf") == ["A"]
    assert not leftovers(assay)


def test_a_server_that_dies_is_reported(assay):
    child, server = start_endless_run(assay)
    os.kill(server, signal.SIGKILL)
    assert "llama-server ended with status 137" in child.communicate(timeout=60)[1]
    assert child.returncode == 1


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        (None, 2, "No such file"),
        (b"", 2, "not a GGUF file"),
        (b"version https://git-lfs.github.com/spec/v1\n", 2, "git lfs pull"),
        (gguf_that_says("A")[:-5000], 1, "corrupted or incomplete"),
        (gguf_that_says("A").replace(b"llama", b"lamia", 1), 1, "unknown model architecture"),
    ],
    ids=["absent", "empty", "pointer", "cut short", "unknown"],
)
def test_a_broken_file(assay, content, status, words):
    if content is not None:
        (assay.folder / "broken.gguf").write_bytes(content)
    message = refusal(assay, "local/broken.gguf", status)
    assert "broken.gguf" in message and words in message
    assert not leftovers(assay)


def test_other_weights_under_the_same_name_are_another_model(assay):
    replies(assay, "local/a.gguf")
    (assay.folder / "a.gguf").write_bytes(gguf_that_says("B"))
    assay(*RUN[:-1], "--model", "local/a.gguf", "--max-tokens", 1, "--out", "run", status=2)


def test_a_missing_llama_server(assay):
    installed = assay.folder / "a" / "b" / "bin"
    (installed / "share" / "assay").mkdir(parents=True)
    (installed / "share" / "assay" / "assets").symlink_to(ROOT / "assets")
    shutil.copy(BUILD / "assay", installed)
    message = refusal(assay, "local/a.gguf", 1, executable=installed / "assay", env={"PATH": ""})
    assert "needs llama-server on PATH" in message


def test_the_context_is_a_setting(assay):
    long = QUESTION | {"question": "骑车" * 1000, "answer": "A"}
    write_jsonl(assay.folder / "questions.jsonl", [long])
    assert replies(assay, "local/a.gguf") == ["A"]
    assert replies(assay, "local/a.gguf", status=None, env={"ASSAY_LOCAL_CONTEXT": "512"}) != ["A"]
    assert "ASSAY_LOCAL_SLOTS" in refusal(assay, "local/a.gguf", env={"ASSAY_LOCAL_SLOTS": "0"})


def test_a_repositorys_own_gguf_is_chosen_and_then_needs_no_network(assay, hub):
    names = {"m-BF16": "A", "m-F16": "B", "m-Q4_K_M": "C", "m.q8_0": "D", "mmproj-m-Q8_0": "E"}
    content = {f"{name}.gguf": gguf_that_says(letter) for name, letter in names.items()}
    hub.add("model", "team/m", content | {"model.safetensors": "unused"})
    assert replies(assay, "local/team/m") == ["D"]
    assert len(hub.downloads()) == 1
    assert replies(assay, "local/team/m:f16") == ["B"]
    assert replies(assay, "local/team/m:m-Q4_K_M.gguf") == ["C"]
    assert "m-Q4_K_M.gguf, m.q8_0.gguf" in refusal(assay, "local/team/m:Q4_K")
    hub.requests.clear()
    assert replies(assay, "local/team/m") == ["D"]
    assert not hub.requests


def test_a_model_in_several_files(assay, hub):
    split = [BUILD / "share/assay/tools/llama-gguf-split", "--split-max-tensors", "5"]
    subprocess.run([*split, "a.gguf", "part"], cwd=assay.folder, check=True, capture_output=True)
    parts = {f"Q8_0/{path.name}": path.read_bytes() for path in assay.folder.glob("part-*")}
    hub.add("model", "team/m", parts)
    assert replies(assay, "local/team/m") == ["A"]
    assert len(hub.downloads()) == 3
    assert "first file" in refusal(assay, "local/part-00002-of-00003.gguf")


@pytest.mark.parametrize(
    ("names", "model", "words"),
    [
        (["small-Q8_0.gguf", "large-Q8_0.gguf"], "team/m", "large-Q8_0.gguf, small-Q8_0.gguf"),
        (["pytorch_model.bin", "config.json"], "team/m", "no model.safetensors"),
        (["model.safetensors"], "team/m:Q4_K_M", "Q8_0, F16, BF16 or F32"),
        (["m.gguf"], "team/other", "no such repository"),
        (["m.gguf"], "m", "local/OWNER/REPO"),
    ],
)
def test_a_name_that_gives_no_weights(assay, hub, names, model, words):
    hub.add("model", "team/m", dict.fromkeys(names, "unused"))
    assert words in refusal(assay, f"local/{model}")
    assert not hub.downloads()


def test_a_missing_installer_is_found_before_the_download(assay, hub):
    hub.add("model", "team/m", {"model.safetensors": "unused", "config.json": "{}"})
    assert "micromamba, mamba or conda" in refusal(assay, "local/team/m", 1, env={"PATH": ""})
    assert not hub.downloads()


def real_cache(assay):
    """Has the default model answer, which sets it up on first use. Returns its source folder."""
    assay.use_real_cache()
    assert replies(assay, "local", timeout=900)[0]
    home = assay.env.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    cache = Path(assay.env.get("ASSAY_CACHE") or Path(home) / "assay")
    return cache, next(cache.glob(f"hub/models/{DEFAULT}/files/12fd25f*"))


@pytest.mark.slow
def test_the_default_model_keeps_its_rope_base_and_repeats_itself(assay):
    cache, source = real_cache(assay)
    converted = (cache / "models" / DEFAULT / f"{source.name}-q8_0.gguf").read_bytes()
    wanted = json.loads((source / "config.json").read_text())["rope_theta"]
    assert gguf_float(converted, "llama.rope.freq_base") == wanted == 100000

    texts = ["What do you wear on a bicycle?", "What keeps a cyclist's head safe in a fall?"]
    questions = [QUESTION | {"question": text, "answer": "A"} for text in texts]
    orders = []
    for order in (questions, questions[::-1]):
        write_jsonl(assay.folder / "questions.jsonl", order)
        orders.append(replies(assay, "local", tokens=12, env={"HF_HUB_OFFLINE": "1"}))
    assert orders[0] == orders[1][::-1]
    assert "helmet" in "".join(orders[0]).lower()


def convert_on_mock(assay, hub, content):
    """Converts with the real environment, but into the test's own cache. Returns the messages."""
    own_env = assay.env
    cache, source = real_cache(assay)
    assay.env = own_env
    (assay.folder / "cache").mkdir()
    (assay.folder / "cache" / "env").symlink_to(cache / "env")
    names = ("tokenizer.json", "tokenizer_config.json", "merges.txt")
    tokenizer = {name: (source / name).read_bytes() for name in names}
    hub.add("model", "team/m", tokenizer | content)
    # Neither model is whole, so a conversion that works still gives a file that cannot load.
    return refusal(assay, "local/team/m", 1, timeout=600)


SIZES = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "vocab_size": 49152}
SIZES |= {"num_attention_heads": 1, "num_hidden_layers": 1}


@pytest.mark.slow
def test_settings_saved_by_a_newer_transformers_survive(assay, hub):
    config = SIZES | {"architectures": ["LlamaForCausalLM"], "model_type": "llama"}
    content = {
        "config.json": json.dumps(config | {"rope_parameters": {"rope_theta": 12345.0}}),
        "chat_template.jinja": "{# a template in its own file #}",
        "model.safetensors": safetensors_of_zeros({"model.embed_tokens.weight": (49152, WIDTH)}),
    }
    assert "cannot load" in convert_on_mock(assay, hub, content)
    [converted] = [path.read_bytes() for path in assay.folder.glob("cache/models/team/m/*")]
    assert gguf_float(converted, "llama.rope.freq_base") == 12345
    assert b"a template in its own file" in converted


@pytest.mark.slow
def test_code_in_a_repository_is_never_fetched_or_run(assay, hub):
    # For this architecture, the converter itself would trust the repository.
    config = SIZES | {"architectures": ["QWenLMHeadModel"], "max_position_embeddings": 64}
    config |= {"model_type": "qwen", "auto_map": {"AutoConfig": "own.Config"}}
    config |= {"rotary_emb_base": 10000, "layer_norm_epsilon": 1e-6}
    content = {
        "config.json": json.dumps(config),
        "tokenizer_config.json": json.dumps({"auto_map": {"AutoTokenizer": ["own.Own", None]}}),
        "own.py": "print('ran')",
        "model.safetensors": safetensors_of_zeros({"transformer.wte.weight": (49152, WIDTH)}),
    }
    assert "needs code from its repository" in convert_on_mock(assay, hub, content)
    assert not hub.downloads("own.py")
    assert not list(assay.folder.glob("cache/models/team/m/*.gguf"))
