"""Calls to the real llama-server."""

import json
import math
import subprocess

import pytest
from calls import call_model
from harness import BUILD, free_port, is_listening, wait_until
from tiny_model import gguf_that_says

TOOL_TEMPLATE = """\
{%- if tools %}<|im_start|>system
Tools: {{ tools | tojson }}<|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""

PICK = {"type": "object", "properties": {"fruit": {"enum": ["pear"]}}, "required": ["fruit"]}


@pytest.fixture
def tiny(assay):
    (assay.folder / "a.gguf").write_bytes(gguf_that_says("A"))
    # The way to our own server is never through a proxy.
    assay.env |= {"LLAMA_ARG_THREADS": "1", "ALL_PROXY": f"http://127.0.0.1:{free_port()}"}
    return "local/a.gguf"


def test_a_stream_gives_what_a_whole_reply_gives(assay, tiny):
    whole, streamed = (call_model(assay, tiny, max_tokens=3, stream=s) for s in ("off", "on"))
    assert streamed.reply == whole.reply
    assert (whole.reply["text"], whole.reply["output_tokens"]) == ("AAA", 3)
    assert (whole.reply["status"], whole.reply["cost_usd"]) == ("truncated", 0)


def test_next_tokens_are_those_of_the_bare_prompt(assay, tiny):
    reply = call_model(assay, tiny, ["Q"], next_token=True).reply
    assert reply["status"] == "answered" and reply["input_tokens"] < 8
    assert len(reply["next_tokens"]) > 1


def test_a_reply_that_is_not_utf_8_is_saved(assay, tiny):
    length = (1).to_bytes(8, "little")
    broken = gguf_that_says("~").replace(length + b"~", length + b"\x98")
    (assay.folder / "a.gguf").write_bytes(broken)
    result = call_model(assay, tiny, max_tokens=2)
    assert (result.reply["text"], result.failed_requests) == ("\ufffd\ufffd", 0)


@pytest.mark.slow
def test_structured_output_and_log_probabilities_of_the_real_model(assay):
    assay.use_real_cache()
    schema = json.dumps(PICK | {"additionalProperties": False})
    reply = call_model(assay, "local", schema=schema, temperature=0, max_tokens=40).reply
    assert json.loads(reply["text"]) == {"fruit": "pear"}
    chances = call_model(assay, "local", ["1, 2, 3, 4, five, six,"], next_token=True)
    best = max(chances.reply["next_tokens"].items(), key=lambda item: item[1])
    assert best[0] == " seven" and 0.2 < math.exp(best[1]) < 1


def test_tool_calls_whole_and_streamed(assay):
    weights = assay.folder / "caller.gguf"
    said = '<tool_call>\n{"name": "pick", "arguments": {"fruit": "pear"}}\n</tool_call>'
    weights.write_bytes(gguf_that_says(said))
    (assay.folder / "tools.jinja").write_text(TOOL_TEMPLATE)
    port = free_port()
    server = [BUILD / "share/assay/tools/llama-server", "--model", weights, "--offline", "--jinja"]
    server += ["--chat-template-file", assay.folder / "tools.jinja", "--threads", "1"]
    server += ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", "4096", "--parallel", "1"]
    assay.children.append(subprocess.Popen(server, stderr=subprocess.DEVNULL))
    wait_until(lambda: is_listening(port))

    for stream in ("off", "on"):
        first, second = call_model(
            assay,
            "openai/m",
            ["Pick"],
            base_url=f"http://127.0.0.1:{port}/v1",
            tools=[{"name": "pick", "description": "Picks.", "parameters": json.dumps(PICK)}],
            tool_result="picked",
            temperature=0,
            max_tokens=1,
            max_retries=12,
            stream=stream,
        ).replies
        (call,) = first["tool_calls"]
        assert (call["name"], json.loads(call["arguments"])) == ("pick", {"fruit": "pear"})
        assert second["input_tokens"] > first["input_tokens"] + 10
