"""Holds one conversation through a cloud's official SDK, with made-up keys, and checks what the SDK reads."""

import json
import sys

TASK = json.loads(sys.argv[1])
ORIGIN, MODEL, STREAM = TASK["origin"], TASK["model"], TASK["stream"]
KEY = "made-up-key-1"
SYSTEM, QUESTION = "You help the sales team.", "What is the cost of B-1?"
RESULT = "listed at $1050 a drum; 41 in stock"
TOOL = {"name": "price", "description": "Looks it up."}
ARGUMENTS = {"type": "object", "properties": {"sku": {"type": "string"}}}
SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "additionalProperties": False}


def failure(kind, call):
    try:
        call()
    except kind as error:
        return error
    raise AssertionError("the call did not fail")


def gemini():
    from google import genai
    from google.genai import errors, types
    from google.oauth2.credentials import Credentials

    if TASK["api"] == "gemini":
        client = genai.Client(api_key=KEY, http_options={"base_url": ORIGIN, "api_version": "v1beta"})
    else:
        options = {"base_url": ORIGIN, "api_version": "v1"}
        place = {"project": "shop", "location": "us-east5"}
        client = genai.Client(vertexai=True, credentials=Credentials(KEY), http_options=options, **place)
    config = {
        "system_instruction": SYSTEM,
        "max_output_tokens": 100,
        "temperature": 0.5,
        "top_k": 5,
        "stop_sequences": ["END"],
        "thinking_config": {"thinking_level": "LOW"},
        "response_mime_type": "application/json",
        "response_json_schema": SCHEMA,
        "tools": [{"function_declarations": [TOOL | {"parameters_json_schema": ARGUMENTS}]}],
    }

    def ask(contents, **more):
        request = {"model": MODEL, "contents": contents, "config": config | more}
        models = client.models
        chunks = list(models.generate_content_stream(**request)) if STREAM else [models.generate_content(**request)]
        assert chunks[-1].candidates[0].finish_reason == types.FinishReason.STOP
        assert chunks[-1].usage_metadata.candidates_token_count == 10
        return [part for chunk in chunks for part in chunk.parts or []]

    image = types.Part.from_bytes(data=b"image", mime_type="image/png")
    file = types.Part.from_bytes(data=b"file", mime_type="application/pdf")
    contents = [types.UserContent([image, file, QUESTION])]
    thought, part = ask(contents, tool_config={"function_calling_config": {"mode": "ANY"}})
    call = part.function_call
    assert (thought.thought, part.thought_signature, call.args) == (True, b"signed", {"sku": "B-1"})
    response = types.FunctionResponse(id=call.id, name=call.name, response={"output": RESULT})
    contents += [types.ModelContent([thought, part]), types.UserContent(types.Part(function_response=response))]
    assert ask(contents)[-1].text == RESULT
    error = failure(errors.ClientError, lambda: client.models.generate_content(model="missing", contents="Hi"))
    assert (error.code, error.message) == (404, "No such model.")


def bedrock():
    import botocore.session

    secrets = {"aws_secret_access_key": "made-up-secret-1", "aws_session_token": "made-up-session-1"}
    client = botocore.session.get_session().create_client(
        "bedrock-runtime", region_name="us-east-1", endpoint_url=ORIGIN, aws_access_key_id=KEY, **secrets
    )
    schema = {"name": "output", "schema": json.dumps(SCHEMA, separators=(",", ":"))}

    def ask(messages, **choice):
        reply = client.converse(
            modelId=MODEL,
            system=[{"text": SYSTEM}],
            messages=messages,
            inferenceConfig={"maxTokens": 100, "temperature": 0.5, "stopSequences": ["END"]},
            additionalModelRequestFields={"top_k": 5, "thinking": {"type": "adaptive"}},
            outputConfig={"effort": "low", "textFormat": {"type": "json_schema", "structure": {"jsonSchema": schema}}},
            toolConfig={"tools": [{"toolSpec": TOOL | {"inputSchema": {"json": ARGUMENTS}}}], **choice},
        )
        assert reply["usage"]["outputTokens"] == 10
        return reply["stopReason"], reply["output"]["message"]

    image = {"image": {"format": "png", "source": {"bytes": b"image"}}}
    file = {"document": {"format": "pdf", "name": "Document 1", "source": {"bytes": b"file"}}}
    messages = [{"role": "user", "content": [image, file, {"text": QUESTION}]}]
    stop, message = ask(messages, toolChoice={"any": {}})
    call = message["content"][1]["toolUse"]
    assert (stop, call["input"]) == ("tool_use", {"sku": "B-1"})
    result = {"toolResult": {"toolUseId": call["toolUseId"], "content": [{"text": RESULT}]}}
    stop, answer = ask([*messages, message, {"role": "user", "content": [result]}])
    assert (stop, answer["content"][-1]) == ("end_turn", {"text": RESULT})
    failure(client.exceptions.ResourceNotFoundException, lambda: client.converse(modelId="missing", messages=messages))
    for sent in TASK["sent"]:
        check_signature(sent, *secrets.values())


def check_signature(sent, secret, session):
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    headers = sent["headers"]
    fields = dict(field.strip().split("=") for field in headers["authorization"].split(" ", 1)[1].split(","))
    signed = {name: headers[name] for name in fields["SignedHeaders"].split(";")}
    assert {"host", "x-amz-date", "x-amz-security-token"} <= signed.keys()
    request = AWSRequest("POST", ORIGIN + sent["path"], signed, sent["body"].encode())
    request.context["timestamp"] = headers["x-amz-date"]
    signer = SigV4Auth(Credentials(KEY, secret, session), "bedrock", "us-east-1")
    assert headers["x-amz-content-sha256"] == signer.payload(request)
    assert fields["Credential"] == signer.scope(request)
    text = signer.string_to_sign(request, signer.canonical_request(request))
    assert fields["Signature"] == signer.signature(text, request)


def claude():
    from anthropic import AnthropicVertex, NotFoundError

    client = AnthropicVertex(base_url=f"{ORIGIN}/v1", access_token=KEY, project_id="shop", region="us-east5")

    def ask(messages, **choice):
        request = {
            "model": MODEL,
            "system": SYSTEM,
            "messages": messages,
            "max_tokens": 100,
            "stop_sequences": ["END"],
            "thinking": {"type": "adaptive"},
            "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
            "tools": [TOOL | {"input_schema": ARGUMENTS}],
            # The SDK's own version of the API has no settings for sampling, and logs do.
            "extra_body": {"anthropic_version": "vertex-2023-10-16", "temperature": 0.5, "top_k": 5},
            **choice,
        }
        if not STREAM:
            return client.messages.create(**request)
        with client.messages.stream(**request) as stream:
            return stream.get_final_message()

    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aW1hZ2U="}}
    file = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "ZmlsZQ=="}}
    messages = [{"role": "user", "content": [image, file, {"type": "text", "text": QUESTION}]}]
    reply = ask(messages, tool_choice={"type": "any"})
    call = reply.content[1]
    assert (reply.stop_reason, call.input, reply.usage.output_tokens) == ("tool_use", {"sku": "B-1"}, 10)
    result = {"type": "tool_result", "tool_use_id": call.id, "content": RESULT}
    later = [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
    assert ask(messages + later).content[-1].text == RESULT
    failure(NotFoundError, lambda: client.messages.create(model="missing", max_tokens=1, messages=messages))


{"gemini": gemini, "vertex-gemini": gemini, "bedrock": bedrock, "vertex-anthropic": claude}[TASK["api"]]()
