"""Removing e-mail addresses and long numbers, which no model may keep however many posts have them."""

import regex

_ADDRESS = r"(?<![\w.%+-])[\w.%+-]++[@＠][\w-]++(?:\.[\w-]++)+"
_NUMBER = r"\d(?:[ .()/-]{0,2}\d){5,}"  # of six digits or more, grouped as on a card or a phone or not at all
_IDENTIFIER = regex.compile(f"{_ADDRESS}|{_NUMBER}")


def without_identifiers(text: str) -> str:
    return str(_IDENTIFIER.sub(" ", text))
