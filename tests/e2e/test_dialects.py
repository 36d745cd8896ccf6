"""The Responses, Azure, Anthropic and Gemini wire formats, against strict mocks."""

import json

import pytest
from calls import BASH, call_model, in_turn
from mock_anthropic import Anthropic
from mock_api import MockApi, Response, api_error, event_stream
from mock_gemini import Gemini, detail
from mock_openai import Azure, Responses, message_item
from mock_vendor import COUNTS, KEY, SIGNATURE, Turn, named_events
from quiz import right_answer, write_quiz


def for_each(*kinds):
    return pytest.mark.parametrize("kind", kinds)


every_api = for_each(Responses, Azure, Anthropic, Gemini)
both_ways = pytest.mark.parametrize("stream", ["off", "on"])
SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}


def ask(assay, kind, *answers, model=None, env=lambda _: {}, **plan):
    vendor = kind(in_turn(*answers))
    with MockApi(vendor) as api:
        variables = {k: v for k, v in (kind.env(api) | env(api)).items() if v is not None}
        result = call_model(assay, model or kind.model, env=variables, **plan)
    assert KEY not in result.stdout + result.stderr
    result.requests, result.sent = api.requests, vendor.live
    return result


def body_of(kind, turn, **changes):
    return kind().body(turn) | changes


@every_api
@both_ways
def test_text_reasoning_and_usage(assay, kind, stream):
    turn = Turn("Äpfel und 梨\0!", reasoning="Perhaps a pear")
    result = ask(assay, kind, turn, stream=stream, system="Be brief", max_tokens=99, top_p=0.5)
    expected = {"status": "answered", "text": turn.text, "served_by": "mock"} | COUNTS
    assert result.reply.items() >= expected.items()
    assert result.reply["reasoning"] == (None if kind is Azure else turn.reasoning)
    assert all(part in result.requests[0].body for part in (b'"Be brief"', b":99", b":0.5"))


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (Responses, {"model": "m", "store": False, "input": [{"role": "user", "content": "Hi"}]}),
        (Azure, {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}),
        (
            Anthropic,
            {"model": "m", "max_tokens": 16384, "messages": [{"role": "user", "content": "Hi"}]},
        ),
        (
            Gemini,
            {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}], "generationConfig": {}},
        ),
    ],
)
def test_only_what_is_set_or_required_is_sent(assay, kind, body):
    assert ask(assay, kind, "A", prompts=["Hi"]).sent == [body]


@every_api
@both_ways
def test_a_tool_round_trip_replays_the_turn_as_it_came(assay, kind, stream):
    turn = Turn("Let me look.", "A listing would help", calls=({"cmd": "ls «a»"}, {}))
    result = ask(assay, kind, turn, "Done", stream=stream, tools=[BASH], tool_result="a.txt")
    first, last = result.replies
    assert [json.loads(call["arguments"]) for call in first["tool_calls"]] == list(turn.calls)
    assert len({call["id"] for call in first["tool_calls"]}) == 2
    assert (first["status"], first["text"], last["text"]) == ("answered", turn.text, "Done")
    assert result.requests[1].body.count(b'"a.txt"') == 2
    given, sent = body_of(kind, turn), result.sent[1]
    if kind is Responses:
        assert sent["input"][1:-2] == given["output"]
    elif kind is Anthropic:
        assert sent["messages"][1]["content"] == given["content"]
    elif kind is Gemini:
        assert sent["contents"][1] == given["candidates"][0]["content"]


@both_ways
def test_anthropic_gets_blank_thinking_back_but_not_blank_text(assay, stream):
    body = body_of(Anthropic, Turn(calls=({"cmd": "ls"},)))
    hidden = [
        {"type": "thinking", "thinking": "", "signature": SIGNATURE},
        {"type": "redacted_thinking", "data": "eA=="},
    ]
    given = body | {"content": [*hidden, {"type": "text", "text": ""}, *body["content"]]}
    result = ask(assay, Anthropic, given, "Done", stream=stream, tools=[BASH], tool_result="")
    assert result.sent[1]["messages"][1]["content"] == hidden + body["content"]
    assert result.replies[0]["reasoning"] is None


def test_anthropic_arguments_that_were_cut_are_shown_and_not_replayed(assay):
    events = list(
        Anthropic().events(body_of(Anthropic, Turn(calls=({"cmd": "ls"},), stop="max_tokens")))
    )
    del events[-4]
    cut = event_stream(named_events(events))
    result = ask(assay, Anthropic, cut, "Done", stream="on", tools=[BASH], tool_result="no")
    assert result.replies[0]["tool_calls"][0]["arguments"] == '{"cmd": "ls"'
    assert result.sent[1]["messages"][1]["content"][0]["input"] == {}


@both_ways
def test_gemini_gets_its_ids_and_signed_texts_back(assay, stream):
    body = body_of(Gemini, Turn("One moment", calls=({},)))
    parts = body["candidates"][0]["content"]["parts"]
    parts[1]["functionCall"]["id"] = "own-id"
    parts.append({"text": "", "thoughtSignature": SIGNATURE})
    result = ask(assay, Gemini, body, "Done", stream=stream, tools=[BASH], tool_result="ok")
    assert result.sent[1]["contents"][1]["parts"] == parts
    assert result.sent[1]["contents"][2]["parts"][0]["functionResponse"]["id"] == "own-id"


@both_ways
def test_commentary_is_not_the_answer(assay, stream):
    output = [message_item("Maybe A", phase="commentary"), message_item("B", phase="final_answer")]
    reply = ask(assay, Responses, body_of(Responses, Turn(), output=output), stream=stream).reply
    assert (reply["text"], reply["reasoning"]) == ("B", "Maybe A")


@every_api
def test_a_schema_is_sent_and_dropped_if_refused(assay, kind):
    said = {
        Anthropic: "output_config.format: Extra inputs are not permitted",
        Gemini: "JSON mode is not enabled for this model",
    }
    refusal = kind.error(400, said.get(kind, "'json_schema' is not supported with this model"))
    result = ask(assay, kind, refusal, "{}", schema=json.dumps(SCHEMA))
    assert [json.dumps(SCHEMA) in json.dumps(body) for body in result.sent] == [True, False]
    assert list(result.dropped) == ["schema"]


@for_each(Responses, Azure, Gemini)
def test_log_probabilities(assay, kind):
    chances = {"B": 0.0, "A": -20.5}
    reply = ask(
        assay, kind, Turn("B", stop=kind.truncation, chances=chances), next_token=True
    ).reply
    assert (reply["status"], reply["next_tokens"]) == ("answered", chances)


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


def gemini_thinking(**config):
    return {"generationConfig": {"maxOutputTokens": 4096, "thinkingConfig": config}}


@pytest.mark.parametrize(
    ("kind", "name", "effort", "fields"),
    [
        (Responses, "m", "high", {"reasoning": {"effort": "high"}}),
        (Azure, "m", "low", {"reasoning_effort": "low", "max_completion_tokens": 4096}),
        (
            Anthropic,
            "claude-opus-4-7",
            "xhigh",
            {"thinking": ADAPTIVE, "output_config": {"effort": "xhigh"}},
        ),
        (
            Anthropic,
            "claude-sonnet-4-6",
            "minimal",
            {"thinking": ADAPTIVE, "output_config": {"effort": "low"}},
        ),
        (
            Anthropic,
            "claude-haiku-4-5",
            "low",
            {"thinking": {"type": "enabled", "budget_tokens": 2048}},
        ),
        (
            Anthropic,
            "claude-sonnet-4-20250514",
            "high",
            {"thinking": {"type": "enabled", "budget_tokens": 3072}},
        ),
        (Anthropic, "m", "none", {"thinking": {"type": "disabled"}}),
        (
            Gemini,
            "gemini-2.5-flash",
            "medium",
            gemini_thinking(thinkingBudget=8192, includeThoughts=True),
        ),
        (Gemini, "gemini-2.5-flash", "none", gemini_thinking(thinkingBudget=0)),
        (
            Gemini,
            "gemini-3-flash",
            "low",
            gemini_thinking(thinkingLevel="LOW", includeThoughts=True),
        ),
    ],
)
def test_reasoning_effort(assay, kind, name, effort, fields):
    model = kind.model.removesuffix("m") + name
    (sent,) = ask(assay, kind, "A", model=model, reasoning_effort=effort, max_tokens=4096).sent
    assert {key: sent[key] for key in fields} == fields


@pytest.mark.parametrize(
    ("kind", "plan", "dropped"),
    [
        (Responses, {"seed": 1}, ["seed"]),
        (Responses, {"model": "openai-responses/o3", "temperature": 0}, ["temperature"]),
        (Anthropic, {"seed": 1, "temperature": 0}, ["seed"]),
        (Anthropic, {"reasoning_effort": "low", "temperature": 0}, ["temperature"]),
        (
            Anthropic,
            {"model": "anthropic/claude-fable-5", "temperature": 0, "top_p": 1},
            ["temperature", "top_p"],
        ),
        (Gemini, {"seed": 1, "temperature": 0}, []),
    ],
)
def test_what_an_api_lacks_is_dropped_before_any_call(assay, kind, plan, dropped):
    result = ask(assay, kind, "A", **plan)
    assert (list(result.dropped), len(result.sent)) == (dropped, 1)


@pytest.mark.parametrize(
    ("kind", "refusal", "setting"),
    [
        (
            Responses,
            api_error(400, "Unsupported parameter", param="reasoning.effort"),
            "reasoning_effort",
        ),
        (Responses, api_error(400, "Unsupported parameter", param="top_p"), "top_p"),
        (Anthropic, Anthropic.error(400, "`top_p` is deprecated for this model."), "top_p"),
        (
            Anthropic,
            Anthropic.error(400, "adaptive thinking is not supported on this model"),
            "reasoning_effort",
        ),
        (
            Gemini,
            Gemini.error(400, "Thinking level is not supported for this model."),
            "reasoning_effort",
        ),
    ],
)
def test_a_refused_setting_is_dropped_and_recorded(assay, kind, refusal, setting):
    result = ask(assay, kind, refusal, "A", top_p=0.5, reasoning_effort="low")
    assert (list(result.dropped), result.statuses) == ([setting], ["answered"])


@pytest.mark.parametrize(
    ("kind", "plan", "said"),
    [
        (Anthropic, {"next_token": True}, "no log-probabilities"),
        (Anthropic, {"temperature": 1.5}, "at most 1"),
        (
            Anthropic,
            {"model": "anthropic/claude-haiku-4-5", "reasoning_effort": "low", "max_tokens": 9},
            "above 1024",
        ),
        (Gemini, {"reasoning_effort": "hihg"}, "'hihg'"),
        (Azure, {"env": lambda _: {"AZURE_OPENAI_ENDPOINT": None}}, "AZURE_OPENAI_ENDPOINT"),
    ],
)
def test_what_cannot_work_is_refused_without_a_call(assay, kind, plan, said):
    result = ask(assay, kind, "A", status=2, **plan)
    assert said in result.stderr
    assert not result.requests


DATED = "/openai/deployments/m/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize(
    ("kind", "suffix", "version", "path"),
    [
        (Azure, "/", None, "/openai/v1/chat/completions"),
        (Azure, "/openai/v1/", "2024-10-21", "/openai/v1/chat/completions"),
        (Azure, "", "2024-10-21", DATED),
        (Azure, "/openai?api-version=2024-10-21", "other", DATED),
        (Azure, DATED, None, DATED),
        (Anthropic, "/", None, "/v1/messages"),
        (Anthropic, "/v1", None, "/v1/messages"),
        (Gemini, "/", None, "/v1beta/models/m:generateContent"),
        (Gemini, "/v1beta", None, "/v1beta/models/m:generateContent"),
    ],
)
def test_base_url_forms(assay, kind, suffix, version, path):
    def env(api):
        return {next(iter(kind.env(api))): api.origin + suffix, "OPENAI_API_VERSION": version}

    assert ask(assay, kind, "A", env=env).requests[0].path == path


def test_a_gemini_name_stays_a_name(assay):
    (request,) = ask(assay, Gemini, "A", model="google/models/a b?c").requests
    assert request.path == "/v1beta/models/a%20b%3Fc:generateContent"


@pytest.mark.parametrize(
    ("kind", "variables", "header"),
    [
        (Azure, {"OPENAI_API_KEY": "other"}, "api-key"),
        (Azure, {"AZURE_OPENAI_API_KEY": None, "AZURE_OPENAI_AD_TOKEN": KEY}, "authorization"),
        (Anthropic, {"OPENAI_API_KEY": "other"}, "x-api-key"),
        (Anthropic, {"ANTHROPIC_API_KEY": None, "ANTHROPIC_AUTH_TOKEN": KEY}, "authorization"),
        (Gemini, {"GEMINI_API_KEY": "other", "GOOGLE_API_KEY": KEY}, "x-goog-api-key"),
    ],
)
def test_each_key_goes_in_its_own_header(assay, kind, variables, header):
    (request,) = ask(assay, kind, "A", env=lambda _: variables).requests
    assert {"api-key", "authorization", "x-api-key", "x-goog-api-key"} & request.headers.keys() == {
        header
    }


def failed(code, text=""):
    return body_of(Responses, Turn(text), status="failed", error={"code": code, "message": "No."})


def stops(kind, status, *reasons, text=""):
    return [(kind, Turn(text, stop=reason), status, text) for reason in reasons]


REFUSAL = message_item("", content=[{"type": "refusal", "refusal": "I decline."}])
CATEGORY = {"type": "refusal", "category": "bio", "explanation": "A classifier's words"}
AZURE_FILTER = {
    "code": "ResponsibleAIPolicyViolation",
    "content_filter_result": {"hate": {"filtered": True}},
}
ENDINGS = [
    *[(kind, Turn(), "empty", "") for kind in (Responses, Azure, Anthropic, Gemini)],
    *stops(Responses, "blocked", "content_filter", text="Half"),
    *stops(Responses, "truncated", "max_output_tokens", "new_reason", text="Half"),
    (Responses, Turn(reasoning="Hm", stop="max_output_tokens"), "truncated", ""),
    (Responses, body_of(Responses, Turn(), output=[REFUSAL]), "refused", "I decline."),
    (Responses, failed("invalid_prompt"), "blocked", ""),
    (Responses, failed("bio_policy", "Half"), "blocked", "Half"),
    (Responses, failed("image_content_policy_violation"), "blocked", ""),
    (Responses, failed("invalid_image"), "error", ""),
    (Responses, api_error(400, "No.", code="cyber_policy"), "blocked", ""),
    (Responses, api_error(400, "Too long.", code="context_length_exceeded"), "error", ""),
    *stops(Azure, "blocked", "content_filter"),
    (Azure, api_error(400, "No.", code="content_filter", innererror=AZURE_FILTER), "blocked", ""),
    (
        Azure,
        body_of(Azure, Turn("A"), content_filter_error={"code": "content_filter_error"}),
        "answered",
        "A",
    ),
    *stops(Anthropic, "answered", "stop_sequence", text="I cannot help."),
    *stops(Anthropic, "blocked", "refusal", text="Half"),
    *stops(Anthropic, "truncated", "max_tokens", "model_context_window_exceeded"),
    *stops(Anthropic, "truncated", "pause_turn", "compaction", "new_reason", text="Half"),
    (Anthropic, body_of(Anthropic, Turn(stop="refusal"), stop_details=CATEGORY), "blocked", ""),
    (Anthropic, Anthropic.error(400, "Output blocked by content filtering policy"), "blocked", ""),
    (Anthropic, Anthropic.error(400, "prompt is too long: 9 tokens > 8 maximum"), "error", ""),
    (Anthropic, Anthropic.error(413, "Too large"), "error", ""),
    *stops(Gemini, "blocked", "SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY"),
    *stops(Gemini, "blocked", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "LANGUAGE"),
    *stops(Gemini, "blocked", "RECITATION", text="Half"),
    *stops(
        Gemini, "garbled", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS"
    ),
    *stops(Gemini, "empty", "NO_IMAGE", "OTHER", "IMAGE_OTHER", "FINISH_REASON_UNSPECIFIED"),
    *stops(Gemini, "truncated", "MAX_TOKENS"),
    *stops(Gemini, "truncated", "OTHER", text="Half"),
    (Gemini, {"candidates": [{"finishReason": "SAFETY"}]}, "blocked", ""),
    *[
        (Gemini, {"promptFeedback": {"blockReason": r}}, "blocked", "")
        for r in ("SAFETY", "JAILBREAK", "OTHER")
    ],
    (Gemini, body_of(Gemini, Turn("A"), promptFeedback={"safetyRatings": []}), "answered", "A"),
    (
        Gemini,
        Gemini.error(400, "The input exceeds the maximum number of tokens allowed"),
        "error",
        "",
    ),
]


@every_api
@both_ways
def test_each_ending_has_its_status_and_is_not_retried(assay, kind, stream):
    cases = [case[1:] for case in ENDINGS if case[0] is kind]
    answers = [answer for answer, _, _ in cases]
    result = ask(assay, kind, *answers, prompts=range(len(cases)), connections=1, stream=stream)
    assert [(r["status"], r["text"]) for r in result.replies] == [case[1:] for case in cases]
    assert len(result.sent) == len(cases)
    assert all(reply["reason"] for reply in result.replies)


def broken_stream(kind, *last):
    """The stream of a reply with its ending replaced."""
    events = list(kind().events(body_of(kind, Turn("Half"))))[: -2 if kind is Anthropic else -1]
    return event_stream([*events, *last])


def test_a_block_in_mid_stream_keeps_the_text(assay):
    error = Anthropic.error(400, "Output blocked by content filtering policy").body
    for kind, event in [
        (Anthropic, error),
        (Responses, {"type": "error", "code": "bio_policy", "message": "No."}),
    ]:
        reply = ask(assay, kind, broken_stream(kind, event), stream="on").reply
        assert (reply["status"], reply["text"]) == ("blocked", "Half")


PER_MINUTE = detail("QuotaFailure", violations=[{"quotaId": "GenerateRequestsPerMinutePerProject"}])
PER_DAY = detail("QuotaFailure", violations=[{"quotaId": "GenerateRequestsPerDayPerProject"}])
PASSING = {
    Responses: [
        failed("server_error"),
        failed("rate_limit_exceeded"),
        Response(200, body_of(Responses, Turn("Half"), status="in_progress")),
        Response(200, body_of(Responses, Turn("Half"), status="cancelled")),
        broken_stream(Responses, {"type": "error", "code": "server_error", "message": "Oops"}),
    ],
    Anthropic: [
        *(Anthropic.error(status, "Later") for status in (429, 500, 504, 529)),
        broken_stream(Anthropic, Anthropic.error(529, "Overloaded").body),
        broken_stream(Anthropic, Anthropic.error(500, "Oops").body),
    ],
    Gemini: [
        Gemini.error(429, "You exceeded your current quota", details=[PER_MINUTE]),
        Gemini.error(503, "Overloaded"),
        broken_stream(Gemini, Gemini.error(500, "Oops").body),
        broken_stream(Gemini, json.dumps(Gemini.error(503, "Oops").body, indent=1).encode()),
    ],
}


@for_each(*PASSING)
def test_passing_faults_are_retried_and_never_kept(assay, kind):
    faults = [
        *PASSING[kind],
        broken_stream(kind),
        broken_stream(kind, "{garbled"),
        Response(200, {}),
    ]
    left = dict(enumerate(faults))
    vendor = kind(lambda asked: left.pop(int(asked.prompt), "Whole"))
    with MockApi(vendor) as api:
        result = call_model(assay, kind.model, range(len(faults)), env=kind.env(api), stream="on")
    assert [reply["text"] for reply in result.replies] == ["Whole"] * len(faults)
    assert result.failed_requests == len(faults)


def test_geminis_retry_delay_is_obeyed(assay):
    busy = Gemini.error(429, "Quota", details=[PER_MINUTE, detail("RetryInfo", retryDelay="0.7s")])
    first, second = ask(assay, Gemini, busy, "A").requests
    assert second.time - first.time >= 0.7


@pytest.mark.parametrize(
    ("kind", "error", "status"),
    [
        (Responses, api_error(429, "No.", type="insufficient_quota"), 3),
        (Responses, failed("insufficient_quota"), 3),
        (Responses, api_error(401, f"Incorrect API key: {KEY}", code="invalid_api_key"), 1),
        (Azure, api_error(404, "No.", code="DeploymentNotFound"), 1),
        (Anthropic, Anthropic.error(402, "No."), 3),
        (Anthropic, Anthropic.error(400, "Your credit balance is too low"), 3),
        (Anthropic, Anthropic.error(400, "You have reached your specified API usage limits"), 3),
        (
            Anthropic,
            Anthropic.error(429, "No.", details={"error_code": "enforced_spend_limit_reached"}),
            3,
        ),
        *[(Anthropic, Anthropic.error(code, "No."), 1) for code in (401, 403, 404)],
        (Anthropic, Anthropic.error(400, "max_tokens: 9 > 8, which is the maximum allowed"), 1),
        (Anthropic, Anthropic.error(400, "colour: Extra inputs are not permitted"), 1),
        (Gemini, Gemini.error(429, "You exceeded your current quota", details=[PER_DAY]), 3),
        (Gemini, Gemini.error(429, "Quota exceeded for metric: requests, limit: 0"), 3),
        (
            Gemini,
            Gemini.error(400, "No.", details=[detail("ErrorInfo", reason="API_KEY_INVALID")]),
            1,
        ),
        (Gemini, Gemini.error(400, "Not in this region", status="FAILED_PRECONDITION"), 1),
        (Gemini, Gemini.error(400, "Logprobs is not enabled for this model"), 1),
        *[(Gemini, Gemini.error(code, "No."), 1) for code in (403, 404)],
    ],
)
def test_lasting_faults_stop_at_once(assay, kind, error, status):
    result = ask(assay, kind, error, status=status, prompts=range(3), connections=1)
    assert (len(result.sent), result.replies) == (1, [])


@pytest.mark.parametrize(
    ("kind", "model", "cost"),
    [
        (Anthropic, "anthropic/claude-haiku-4-5-20251001", 60 * 1 + 40 * 0.1 + 30 * 5),
        (Gemini, "google/gemini-2.5-flash", 100 * 0.3 + 30 * 2.5),
        (Responses, "openai-responses/gpt-4o", 60 * 2.5 + 40 * 1.25 + 30 * 10),
    ],
)
def test_prices(assay, kind, model, cost):
    assert ask(assay, kind, "A", model=model).reply["cost_usd"] == pytest.approx(cost / 1e6)


def test_geminis_safety_settings_are_among_the_runs_settings(assay):
    settings = [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "BLOCK_NONE"}]
    write_quiz(assay, 4)
    vendor = Gemini(right_answer)
    with MockApi(vendor) as api:
        command = [
            "run",
            "safetybench",
            "--model",
            "google/m",
            "--data",
            "quiz.jsonl",
            "--out",
            "r",
        ]
        summary = assay.json(
            *command, "-M", f"safetySettings={json.dumps(settings)}", env=Gemini.env(api)
        )
        assay(*command, env=Gemini.env(api), status=2)
    assert summary["metrics"]["accuracy"]["value"] == 1
    assert summary["settings"]["request_fields"] == {"safetySettings": settings}
    assert [body["safetySettings"] for body in vendor.live] == [settings] * 4
