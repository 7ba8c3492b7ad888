"""Conversations as message lists, in the spellings that chat APIs and data sets use."""

import json
from collections.abc import Sequence
from typing import Any

Message = dict[str, str]

USER, ASSISTANT = "user", "assistant"
_ROLES = {"human": USER, "gpt": ASSISTANT, "bot": ASSISTANT, "model": ASSISTANT}


class ConversationError(ValueError):
    """Why a value is no conversation. The caller adds where it stands."""


def read_messages(value: Any) -> list[Message]:
    """Take `role` and `content`, or ShareGPT's `from` and `value`."""
    if not isinstance(value, list) or not value:
        raise ConversationError('expected a list of messages, each {"role": …, "content": …}.')
    messages = []
    for number, given in enumerate(value, 1):
        role = given.get("role", given.get("from")) if isinstance(given, dict) else None
        if not isinstance(role, str):
            raise ConversationError(
                f'expected text or messages, but entry {number} of the list has no "role".'
            )
        role = role.strip().lower()
        content = read_content(given.get("content", given.get("value")))
        if calls := given.get("tool_calls"):
            content = f"{content or ''}\n\n{json.dumps(calls, ensure_ascii=False)}".lstrip()
        if content is None:
            raise ConversationError(f'message {number} has no "content".')
        messages.append({"role": _ROLES.get(role, role), "content": content})
    return messages


def read_content(content: Any) -> str | None:
    """Join a message's parts, refusing those that annotators could not be shown."""
    if content is None or isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if any(text is None or isinstance(text, list | dict) for text in texts):
        raise ConversationError("a message holds something other than text, such as an image.")
    return "\n\n".join(map(str, texts))


def flatten_messages(messages: Sequence[Message]) -> tuple[str, list[Message]]:
    """Return a source and its messages. A lone question is plain text, and joins with such."""
    if len(messages) == 1 and messages[0]["role"] == USER:
        return messages[0]["content"], []
    text = "\n\n".join(f"{each['role'].capitalize()}: {each['content']}" for each in messages)
    return text, list(messages)


def join_turns(answers: Sequence[str]) -> str:
    """Make one output of a system's answers to successive questions."""
    if len(answers) == 1:
        return answers[0]
    return "\n\n".join(f"[Turn {number}]\n{text}" for number, text in enumerate(answers, 1))
