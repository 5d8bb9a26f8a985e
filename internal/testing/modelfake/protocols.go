package modelfake

import "strings"

type object = map[string]any

// LastWords end each of the model's turns.
const LastWords = "That was my scripted turn."

// A protocol is one provider's API, with the tools of the agent that speaks it.
type protocol struct {
	result string // stands in a request once for each step that is done
	// events answers with the step, or with the last words if it is nil.
	events  func(step *Step, id string) []object
	trailer string
}

func protocolAt(path string) (protocol, bool) {
	switch {
	case path == "/v1/chat/completions":
		return protocol{`"role":"tool"`, openCodeEvents, "data: [DONE]\n\n"}, true
	case path == "/v1/messages":
		return protocol{`"type":"tool_result"`, claudeEvents, ""}, true
	case path == "/v1/responses":
		return protocol{`"type":"function_call_output"`, codexEvents, ""}, true
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return protocol{`"functionResponse":`, geminiEvents, ""}, true
	}
	return protocol{}, false
}

func openCodeEvents(step *Step, id string) []object {
	delta, finish := object{"role": "assistant", "content": LastWords}, "stop"
	if step != nil {
		tool, arguments := "bash", object{"command": step.command, "description": "scripted"}
		if step.file != "" {
			tool, arguments = "edit", object{"filePath": step.file, "oldString": step.old, "newString": step.replacement}
		}
		function := object{"name": tool, "arguments": encode(arguments)}
		call := object{"index": 0, "id": id, "type": "function", "function": function}
		delta, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	usage := object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens}
	return []object{
		{"choices": []object{{"index": 0, "delta": delta}}},
		{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}, "usage": usage},
	}
}

func claudeEvents(step *Step, id string) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": LastWords}, "end_turn"
	if step != nil {
		block, stop = object{"type": "tool_use", "id": id, "name": "Bash", "input": object{}}, "tool_use"
		delta = object{"type": "input_json_delta", "partial_json": encode(object{"command": step.command})}
	}
	usage := object{"input_tokens": InputTokens, "output_tokens": OutputTokens}
	message := object{"id": id, "type": "message", "role": "assistant", "model": "m", "content": []object{}, "usage": usage}
	return []object{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func codexEvents(step *Step, id string) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": LastWords}}}
	if step != nil {
		arguments := encode(object{"cmd": step.command})
		item = object{"type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments}
	}
	usage := object{"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens}
	return []object{
		{"type": "response.created", "response": object{"id": id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": id, "usage": usage}},
	}
}

func geminiEvents(step *Step, _ string) []object {
	part := object{"text": LastWords}
	if step != nil {
		part = object{"functionCall": object{"name": "run_shell_command", "args": object{"command": step.command}}}
	}
	return []object{{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens},
	}}
}
