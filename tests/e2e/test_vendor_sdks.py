"""Checks the mocks with the vendors' own SDKs, so that they are not only our reading of the APIs.

The SDKs' requests must pass the mocks' checks, and the mocks' replies the SDKs' validation.
"""

import json

import anthropic
import openai
import pytest
from calls import BASH, call_model, in_turn
from google import genai
from mock_anthropic import ERROR_TYPES, Anthropic
from mock_api import MockApi
from mock_gemini import Gemini
from mock_openai import Azure, Chat, Responses
from mock_vendor import EXPIRED, KEY, Turn

CALLING = Turn("Let me look.", "A listing would help", calls=({"cmd": "ls"},))
SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
HELLO = [{"role": "user", "content": "Hello"}]
STRICT = {"api_key": KEY, "max_retries": 0, "_strict_response_validation": True}


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def gemini_client(api):
    return genai.Client(api_key=KEY, vertexai=False, http_options={"base_url": api.origin})


def our_requests(assay, kind):
    """The two requests of a tool round trip, with every setting."""
    vendor = kind(in_turn(CALLING, "Done"))
    plan = {
        "system": "Be brief",
        "max_tokens": 2000,
        "reasoning_effort": "low",
        "schema": json.dumps(SCHEMA),
    }
    with MockApi(vendor) as api:
        call_model(assay, kind.model, env=kind.env(api), tools=[BASH], tool_result="a.txt", **plan)
    return vendor.live


def test_responses(assay):
    first, second = our_requests(assay, Responses)
    vendor = Responses(
        in_turn(CALLING, CALLING, Turn("B", chances={"B": -0.1}), Turn(stop="content_filter"))
    )
    with MockApi(vendor) as api, openai.OpenAI(base_url=api.url, **STRICT) as client:
        whole = client.responses.create(**first)
        with client.responses.stream(model="m", input=HELLO, store=False) as stream:
            streamed = stream.get_final_response()
        assert whole.output_text == streamed.output_text == CALLING.text
        assert whole.output[0].summary[0].text == CALLING.reasoning
        assert whole.usage.output_tokens_details.reasoning_tokens == 20
        assert [item.to_dict() for item in whole.output] == second["input"][1:-1]
        assert (
            client.responses.create(**second)
            .output[0]
            .content[0]
            .logprobs[0]
            .top_logprobs[0]
            .logprob
            == -0.1
        )
        assert client.responses.create(**first).incomplete_details.reason == "content_filter"


def test_azure(assay):
    first, second = our_requests(assay, Azure)
    with MockApi(Azure(in_turn(CALLING, "Done"))) as api:
        options = {"azure_endpoint": api.origin, "api_version": "2024-10-21", "api_key": KEY}
        with openai.AzureOpenAI(**options, _strict_response_validation=True) as client:
            assert (
                client.chat.completions.create(**first)
                .choices[0]
                .message.tool_calls[0]
                .function.name
                == "bash"
            )
        # Azure's opening chunk breaks the SDK's own types.
        with openai.AzureOpenAI(**options) as client:
            chunks = client.chat.completions.create(**second, stream=True)
            assert "".join(c.choices[0].delta.content or "" for c in chunks if c.choices) == "Done"


@pytest.mark.parametrize("kind", [Chat, Responses])
def test_openai_batches(kind):
    body = {"model": "m"} | (
        {"messages": HELLO} if kind is Chat else {"input": HELLO, "store": False}
    )
    lines = [
        {"custom_id": key, "method": "POST", "url": kind.endpoint, "body": body} for key in "ab"
    ]
    with (
        MockApi(kind(in_turn("A", EXPIRED))) as api,
        openai.OpenAI(base_url=api.url, **STRICT) as client,
    ):
        file = client.files.create(
            file=("in.jsonl", "\n".join(map(json.dumps, lines)).encode()), purpose="batch"
        )
        made = client.batches.create(
            input_file_id=file.id,
            endpoint=kind.endpoint,
            completion_window="24h",
            metadata={"assay": "x"},
        )
        assert [(b.id, b.metadata) for b in client.batches.list(limit=100)] == [
            (made.id, {"assay": "x"})
        ]
        ended = client.batches.retrieve(made.id)
        assert (ended.status, ended.request_counts.failed) == ("completed", 1)
        assert client.files.content(ended.output_file_id).json()["response"]["status_code"] == 200
        assert client.files.content(ended.error_file_id).json()["error"]["code"] == "batch_expired"


def test_anthropic(assay):
    first, second = our_requests(assay, Anthropic)
    vendor = Anthropic(in_turn(CALLING, CALLING, Turn(stop="refusal")))
    with MockApi(vendor) as api, anthropic.Anthropic(base_url=api.origin, **STRICT) as client:
        whole = client.messages.create(**first)
        with client.messages.stream(model="m", max_tokens=9, messages=HELLO) as stream:
            streamed = stream.get_final_message()
        assert [block.to_dict() for block in whole.content] == second["messages"][1]["content"]
        assert streamed.content[0].signature == whole.content[0].signature
        assert (streamed.content[1].text, streamed.content[2].input) == (
            CALLING.text,
            {"cmd": "ls"},
        )
        assert (streamed.usage.cache_read_input_tokens, streamed.usage.output_tokens) == (40, 30)
        assert whole.usage.output_tokens_details.thinking_tokens == 20
        assert client.messages.create(**second).stop_reason == "refusal"
        vendor.answer = lambda _: Anthropic.error(529, "Later")
        with pytest.raises(anthropic.OverloadedError):
            client.messages.create(**first)


def test_anthropic_batches():
    # The SDK has no type for the 413, which comes from a gateway.
    errors = [Anthropic.error(status, "No.") for status in ERROR_TYPES if status != 413]
    vendor = Anthropic(in_turn("A", EXPIRED, *errors))
    params = {"model": "m", "max_tokens": 9, "messages": HELLO}
    with MockApi(vendor) as api, anthropic.Anthropic(base_url=api.origin, **STRICT) as client:
        batches = client.messages.batches
        made = batches.create(
            requests=[{"custom_id": f"r{n}", "params": params} for n in range(2 + len(errors))]
        )
        assert [batch.id for batch in batches.list(limit=100)] == [made.id]
        results = [
            type(line).model_validate(line.to_dict()).result for line in batches.results(made.id)
        ][::-1]
    assert [result.type for result in results] == ["succeeded", "expired"] + ["errored"] * len(
        errors
    )
    assert results[0].message.content[0].text == "A"


def test_gemini(assay):
    first, second = our_requests(assay, Gemini)
    config = first["generationConfig"] | {
        "tools": first["tools"],
        "systemInstruction": first["systemInstruction"],
    }
    blocked = {"promptFeedback": {"blockReason": "SAFETY"}}
    vendor = Gemini(
        in_turn(
            CALLING, CALLING, Turn("B", chances={"B": -0.1}), blocked, Gemini.error(429, "Later")
        )
    )
    with MockApi(vendor) as api, gemini_client(api) as client:

        def generate(method=client.models.generate_content, body=first):
            return method(model="m", contents=json_contents(body), config=config)

        whole = generate()
        assert whole.candidates[0].content == json_contents(second)[1]
        assert (whole.function_calls[0].args, whole.usage_metadata.thoughts_token_count) == (
            {"cmd": "ls"},
            20,
        )
        parts = [
            c.candidates[0].content.parts[0]
            for c in generate(client.models.generate_content_stream)
        ]
        assert "".join(part.text for part in parts if part.thought) == CALLING.reasoning
        assert (
            generate(body=second)
            .candidates[0]
            .logprobs_result.top_candidates[0]
            .candidates[0]
            .log_probability
            == -0.1
        )
        assert generate().prompt_feedback.block_reason == "SAFETY"
        with pytest.raises(genai.errors.ClientError, match="RESOURCE_EXHAUSTED"):
            generate()
    assert vendor.live[2]["contents"] == second["contents"]


def json_contents(body):
    return [
        genai.types.Content.model_validate_json(json.dumps(content)) for content in body["contents"]
    ]


def test_gemini_batches():
    vendor = Gemini(in_turn("A", EXPIRED))
    contents = [{"role": "user", "parts": [{"text": "Hello"}]}]
    with MockApi(vendor) as api, gemini_client(api) as client:
        requests = [{"contents": contents, "metadata": {"key": key}} for key in "ab"]
        made = client.batches.create(model="m", src=requests, config={"display_name": "label"})
        assert [(job.name, job.display_name) for job in client.batches.list()] == [
            (made.name, "label")
        ]
        ended = client.batches.get(name=made.name)
        failed, answered = ended.dest.inlined_responses
        assert (ended.state, failed.error.code) == ("JOB_STATE_SUCCEEDED", 4)
        assert (answered.metadata, answered.response.text) == ({"key": "a"}, "A")
        vendor.answers_in_a_file = True
        file = client.batches.get(name=made.name).dest.file_name
        assert [
            json.loads(line)["key"] for line in client.files.download(file=file).splitlines()
        ] == ["b", "a"]
