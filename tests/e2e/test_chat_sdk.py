"""OpenAI's own SDK checks the mock and our requests, so that neither is only our reading."""

import json

import pytest
from calls import BASH, call_mock, in_turn
from mock_api import MockApi, api_error, chat_reply

CALL = {"id": "c", "type": "function", "function": {"name": "bash", "arguments": '{"cmd": "ls"}'}}
TURN = chat_reply("Looking", "tool_calls", tool_calls=[CALL])
ASK = {"model": "m", "messages": [{"role": "user", "content": "Name a fruit"}]}


@pytest.fixture(scope="module")
def openai():
    return pytest.importorskip("openai")


def client_for(openai, api):
    return openai.OpenAI(
        base_url=api.url,
        api_key="sk-test",
        max_retries=0,
        http_client=openai.DefaultHttpxClient(trust_env=False),
        _strict_response_validation=True,
    )


@pytest.mark.parametrize(
    "body",
    [TURN, chat_reply("梨"), chat_reply(None, refusal="No"), chat_reply(None, "content_filter")],
)
def test_the_sdk_reads_the_mock_whole_and_streamed(openai, body):
    from openai.lib.streaming.chat import ChatCompletionStreamState

    with MockApi(lambda _: body) as api, client_for(openai, api) as client:
        whole = client.chat.completions.create(**ASK)
        state = ChatCompletionStreamState()
        for chunk in client.chat.completions.create(**ASK, stream=True):
            state.handle_chunk(chunk)
    assert whole.model_dump(exclude_unset=True) == body
    streamed = state.current_completion_snapshot
    assert streamed.usage == whole.usage

    def gist(choice):
        calls = [(c.id, c.function.arguments) for c in choice.message.tool_calls or []]
        return choice.finish_reason, choice.message.content, choice.message.refusal, calls

    assert gist(streamed.choices[0]) == gist(whole.choices[0])


def test_the_sdk_reads_the_mock_s_errors_and_completions(openai):
    spent = api_error(429, "No more", code="insufficient_quota", param="p")
    with MockApi(in_turn(spent, "A")) as api, client_for(openai, api) as client:
        with pytest.raises(openai.RateLimitError) as caught:
            client.chat.completions.create(**ASK)
        assert client.completions.create(model="m", prompt="Q").choices[0].text == "A"
    assert (caught.value.code, caught.value.param) == ("insufficient_quota", "p")


def test_the_sdk_sends_the_same_request_as_we_do(assay, openai):
    schema = {"type": "object", "properties": {}, "additionalProperties": False}
    settings = {"temperature": 0.5, "top_p": 0.9, "seed": 1, "max_tokens": 9}
    ours = call_mock(
        assay,
        in_turn(TURN, "Done"),
        env={"OPENAI_API_KEY": "sk-test"},
        tools=[BASH],
        tool_result="a.txt",
        schema=json.dumps(schema),
        **settings,
    ).requests[1]

    function = openai.types.FunctionDefinition(
        **BASH | {"parameters": json.loads(BASH["parameters"])}
    )
    with MockApi(in_turn(TURN, "Done")) as api, client_for(openai, api) as client:
        turn = client.chat.completions.create(**ASK).choices[0].message
        answer = {"role": "tool", "tool_call_id": turn.tool_calls[0].id, "content": "a.txt"}
        wanted = openai.types.shared.ResponseFormatJSONSchema(
            type="json_schema", json_schema={"name": "verdict", "schema": schema, "strict": True}
        )
        client.chat.completions.create(
            model="m",
            messages=[*ASK["messages"], turn, answer],
            tools=[{"type": "function", "function": function.to_dict()}],
            response_format=wanted.to_dict(),
            **settings,
        )
    theirs = api.requests[1]
    assert (ours.path, ours.json) == (theirs.path, theirs.json)
    for name in ("authorization", "content-type"):
        assert ours.headers[name] == theirs.headers[name]
