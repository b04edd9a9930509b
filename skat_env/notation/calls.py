"""What players say in the auction and after it, in English and German."""

import re

from skat_env.errors import MalformedActionError
from skat_env.notation.vocabulary import normalize


def _phrases(rows: dict[str, str]) -> dict[str, str]:
    return {phrase.strip(): meaning for meaning, row in rows.items() for phrase in row.split(",")}


_HOLDING = "hold, holds, held, halte, halt, hält, gehalten"
_CALLS = {
    "hold": f"{_HOLDING}, y, yes, yeah, yep, ok, okay, have it, j, ja, jo, jep, jawohl, hab, habe, habs, "
    "hab's, mit, geh mit, gehe mit, dabei, bin dabei",
    "bid": "bid, bids, reize, reizt, biete, bietet, sage, sagt",
    "jump": "jump",
    "pass": "p, pass, passes, passed, passe, paß, gepasst, weg, bin weg, raus, bin raus, fort, "
    "n, no, nope, nein, nee, nö, hab nicht, habe nicht",
}
# Germans say only the last digit of the first few values.
_NUMBERS = {
    "18": "achtzehn, eighteen",
    "20": "zwanzig, twenty",
    "22": "zwo, zwei, zweiundzwanzig, twenty two",
    "23": "null, dreiundzwanzig, twenty three",
    "24": "vier, vierundzwanzig, twenty four",
    "27": "sieben, siebenundzwanzig, twenty seven",
    "30": "dreißig, dreissig, thirty",
    "33": "drei, dreiunddreißig, thirty three",
    "35": "fünf, fünfunddreißig, thirty five",
    "36": "sechs, sechsunddreißig, thirty six",
    "40": "vierzig, forty",
}
_CHOICES = {
    "pickup": "pickup, pick up, pick it up, pick up skat, pickup skat, pick skat up, take, take it, "
    "take skat, take up skat, skat, aufnehmen, skat aufnehmen, aufnahme, skataufnahme, nehmen, skat nehmen, "
    "nehme, nehme auf, nehm auf, nehme skat, nehme skat auf, aufgenommen, skat aufgenommen, gucken, gucki",
    "hand": "hand, handspiel, hand spielen, spiele hand, aus hand, play hand, hand game, from hand, "
    "ohne skat, without skat",
}
_CALL_PHRASES = _phrases(_CALLS | _NUMBERS)
_ACTION_PHRASES = _phrases(_CALLS | _CHOICES)
_LONGEST_PHRASE = max(len(phrase.split()) for phrase in _CALL_PHRASES)
_FILLERS = ("i", "i'll", "ich", "the", "den", "der")
_WORD = re.compile(r"""[^\s,;.:!?…/|()\[\]"„“”«»>→–—-]+""")


def _words(text: str) -> list[str]:
    words = (word.strip("'‘") for word in _WORD.findall(normalize(text).lower().replace("’", "'")))
    return [word for word in words if word and word not in _FILLERS]


def spoken_action(text: str) -> str | None:
    """The name of the action, if this text is a hold, a pass, the pickup or the choice of Hand."""
    return _ACTION_PHRASES.get(" ".join(_words(text)))


def split_calls(text: str) -> list[str]:
    """A word for each call in a text: a number, `hold`, `pass`, `bid` or `jump`. Other words are kept.

    >>> split_calls("18? Hab ich. Zwanzig! - weg, passe")
    ['18', 'hold', '20', 'pass', 'pass']
    """
    words, calls, place = _words(text), list[str](), 0
    last_phrase = last_bid = ""
    while place < len(words):
        ends = range(min(place + _LONGEST_PHRASE, len(words)), place, -1)
        end = next((end for end in ends if " ".join(words[place:end]) in _CALL_PHRASES), place + 1)
        phrase = " ".join(words[place:end])
        call = _CALL_PHRASES.get(phrase, phrase)
        if call.isdecimal() and calls[-1:] == ["bid"]:  # A bid is never followed by another.
            calls[-1] = call
        elif call != last_bid or last_phrase not in _HOLDING.split(", "):  # `18 hold 18` is two calls.
            calls.append(call)
        place, last_phrase, last_bid = end, phrase, call if call.isdecimal() else last_bid
    return calls


def parse_call(call: int | str, bid: int) -> str:
    """One call as a word of `split_calls`. A hold may name the `bid` that it holds."""
    text = str(call).strip()
    calls = split_calls(text)
    if calls in (["hold", str(bid)], [str(bid), "hold"]):
        return "hold"
    if not calls or not all(each.isdecimal() or each in _CALLS for each in calls) or text.startswith("-"):
        raise MalformedActionError(f"{call!r} is no call; bid with a number, hold with y, or pass with p")
    if len(calls) > 1:
        raise MalformedActionError(f"{call!r} is more than one call; bid, hold or pass")
    return calls[0]
