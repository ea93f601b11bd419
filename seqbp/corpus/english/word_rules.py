"""Where English words end, by the conventions of UD English-EWT. nltk's `RegexpTokenizer` applies the rules."""

import re
from functools import cache
from itertools import accumulate, pairwise
from string import ascii_lowercase
from typing import Any

# Abbreviations that lead into a name, and so do not end a sentence.
TITLES = "mr mrs ms messrs dr drs prof rev hon sen gov pres gen col capt lt sgt maj adm mt vs v cf e.g i.e"
# Those that may end one. Any that is also a common word ("no", "sat") would swallow full stops.
_ABBREVIATIONS = """
    jan feb apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri
    inc corp co ltd bros dept univ assn jr sr esq ph.d st ave blvd rd apt ste
    etc eg ie esp approx est ext tel attn vol pp al viz misc ft oz lb lbs yrs hrs
"""
# These stay joined to the next word by a hyphen, which is otherwise a word itself.
_PREFIXES = """
    anti bi co counter cross cyber de e ex inter intra mid mini mis multi neo non over post pre pro
    pseudo re semi sub tri un vice
"""
_UNITS = (
    r"[ap]\.?m|[kmb]|bn|mm|cm|km|ft|mph|[km]?g|lbs?|oz|ml|[kmgt]b|[mg]hz"
    r"|(?:min|hr|hour|day|week|month|yr|year)s?"
)
_NAME_ENDINGS = "com org net edu gov io co.uk htm html pdf doc docx xls xlsx csv txt jpg jpeg gif png"
_CLITIC = r"(?:n't|['`](?:s|m|d|ll|re|ve))"


def _any_of(words: str) -> str:
    return "(?:" + "|".join(map(re.escape, words.split())) + ")"


STOPS = ".!?…。！？"
EMOTICON = re.compile(r"[:;=][-']?(?:\)+|\(+(?!\w))|(?<!\w)(?:[:;=]-?[DPOdp]\b|:[/|]$|<3\b)|\^_*\^|-_-")
# A URL holds brackets only in pairs, and does not end in punctuation.
_URL_TAIL = r"""(?:\([^()]{0,99}\)|[^()<>"—…])*(?:\([^()]{0,99}\)|[^()<>"—…'.,;:!?\[\]*])"""

# The first rule that matches wins. A rule that can fail late has bounded repeats, to keep time linear.
_WORD_RULES = (
    rf"(?:(?:https?|ftp)://|www\.|mailto:){_URL_TAIL}",
    r"\w[\w.+'-]{0,63}@\w+(?:[.-]\w+)*",  # email address
    rf"\w[\w.-]{{0,63}}\.{_any_of(_NAME_ENDINGS)}\b(?:\.[a-z]{{2}}\b)?(?:/{_URL_TAIL})?",  # site, file
    r"(?-i:[a-z]{2,20}(?:\.[a-z]{2,20}){2,}\b)",  # os.path.join
    r"(?<!\w)[@#][^\W\d]\w*",  # @name, #topic
    EMOTICON.pattern,
    rf"{_any_of(TITLES + _ABBREVIATIONS)}\.(?!\.)",
    r"(?:[a-z]\.){2,8}(?!\w)|(?:[a-z]\.){1,8}[a-z]\b",  # U.S., a.m
    r"(?<![^(\[\"'])(?-i:[A-HJ-Z])\.(?![\w.])",  # an initial
    r"(?:[a-z]/[co]|n/a|24/7|w/out)\b|w/",  # c/o
    r"(?:1-)?(?:\d{3}[-/])?\d{3}-\d{4}\b|\d-\d{4}\b|\d{5}-\d{4}\b",  # telephone number, postcode
    r"\d{1,4}(?:/\d\d?/|-\d\d?-)\d{1,4}\b|\d\d?/\d\d?\b",  # date, fraction
    r"'\d\ds?\b(?!')",  # '90s
    rf"\d{{1,9}}(?=(?:{_UNITS})\b)",  # the 5 of 5pm
    r"\d+(?:[.:]\d+|,\d{3}(?!\d))+|(?<![\w.])\.\d+",  # 3.14, 10:30, 1,000, .5
    r"(?-i:[A-Z]{1,3}&[A-Z]{1,3}\b)|us\$",  # AT&T
    rf"{_CLITIC}\b(?!')",  # after a word that an earlier rule took
    rf"(?:{_any_of(_PREFIXES)}-)*[^\W_]+(?:(?:['`_]|(?<=\d)\.(?=\d))[^\W_]+)*",  # any other word
    rf"[{STOPS}]+|-+|=+|\*+|_+|~+|\++|/+|<+|>+|\$+|#+|,+|''|``",
    r".",
)
# Words that are several syntactic words, cut where the spaces are.
_FUSED = """
    can not, gon na, wan na, got ta, out ta, lem me, gim me, du n no, a lot,
    i m, i ve, you re, you ve, they re, they ve, that s, what s, there s,
    do nt, does nt, did nt, is nt, are nt, was nt, were nt, has nt, have nt, had nt,
    ca nt, wo nt, ai nt, could nt, would nt, should nt
"""
_FUSED_LENGTHS = {"".join(parts): [*map(len, parts)] for parts in map(str.split, _FUSED.split(","))}
_NOT_SIMPLE = frozenset([*_FUSED_LENGTHS, *(TITLES + _ABBREVIATIONS).split(), *ascii_lowercase])
# Not after a digit: "1990's" is a plural.
_CLITIC_IN_WORD = re.compile(rf"(?<=[^\W\d]){_CLITIC}(?='|$)", re.IGNORECASE)

_PLAIN = str.maketrans(dict.fromkeys("‘’ʼ´", "'") | dict.fromkeys("“”", '"') | dict.fromkeys("‐‑", "-"))


def cut_run(run: str) -> tuple[str, ...]:
    """The words in a run of characters without spaces."""
    word = run[:-1] if run[-1] in ".,!?;:)" else run
    if run.isascii() and word.isalpha() and word.lower() not in _NOT_SIMPLE:  # most runs, and no rule is needed
        return (run,) if word is run else (word, run[-1])
    return _cut_by_rules(run)


def _cut_by_rules(run: str) -> tuple[str, ...]:
    letters = run if run.isascii() else _visible_character().findall(run)
    lengths = [length for word in _word_tokenizer().tokenize(plain(run)) for length in _part_lengths(word)]
    return tuple(["".join(letters[first:stop]) for first, stop in pairwise(accumulate(lengths, initial=0))])


def plain(text: str) -> str:
    """What the rules see: one code point for each visible character, and straight quotes."""
    if text.isascii():
        return text
    return "".join(letter[0] for letter in _visible_character().findall(text)).translate(_PLAIN)


def is_abbreviation(word: str) -> bool:
    return word.endswith(".") and word[0].isalpha()


def _part_lengths(word: str) -> list[int]:
    """The lengths of the syntactic words in a written one: [2, 3] for "don't"."""
    if len(word) == 1 or word.isalnum():
        return _FUSED_LENGTHS.get(word.lower()) or [len(word)]
    cuts = [0, *(clitic.start() for clitic in _CLITIC_IN_WORD.finditer(word)), len(word)]
    return [stop - start for start, stop in pairwise(cuts)]


@cache
def _visible_character() -> Any:
    """An accented letter or an emoji may be many code points. Invisible ones go with the character before them."""
    import regex

    # A flag is named apart, because \X would look back over all the flags before it.
    return regex.compile(r"(?:[\U0001f1e6-\U0001f1ff]{2}|\X)[\p{Cf}\p{M}]*")


@cache
def _word_tokenizer() -> Any:
    from nltk.tokenize import RegexpTokenizer

    return RegexpTokenizer("|".join(_WORD_RULES), flags=re.IGNORECASE)
