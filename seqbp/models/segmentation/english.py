"""Made-up English sentences, to train on beside a treebank. They show what it has too little of."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, cycle, islice
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from seqbp.corpus.sentence import Multiword, Sentence

_COPIES = 6  # of each, so that most folds of the lexicon have one
_FILLERS = {
    "NAME": "Lee Smith Brown Okafor Kim Young Patel Rossi Green White",
    "NEXT": "They It We This She He You But Then However There In The",
    "NUMBER": "1 3 5 7 12 25 48 110 512 2004",
    "LETTER": " ".join(ascii_uppercase),
    "NOUN": "ink paper rice tools books glass staff water",
}
# A block is some frames, and then indented words that each fill their @. The copies of a word take turns at the frames.
# | is a token boundary, ~ a cut in a token, and ‖ ends a sentence.
_EXAMPLES = """
We met @. NAME there|. ‖ @. NAME agreed|.
    Mr Mrs Ms Messrs Dr Drs Prof Rev Hon Sen Gov Pres Gen Col Capt Lt Sgt Maj Adm Mt St

NAME @. Word agreed|.
We met @. LETTER. NAME|.
By Word LETTER. @. Word|, it was so|.
    A B C D E F G H J K L M N P R S T W

It is from "|WORD|" "|@ WORD|"|, or (|"|Word|" "|WORD|"|)|.
See the @ "|Word NOUN|" Word of NAME|.
    old NUMBER Word WORD

NEXT said|, "|We had @|.|" ‖ Word agreed|.
"|Is it @|?|" ‖ Word|, a WORD|, said so|.
It was at Word @|. ‖ Word left|.
    NOUN NUMBER WORD 2 1990

Word (|@. NUMBER|) left|.
It was Word @. NUMBER in 1999|.
    c b d No

NEXT saw the @ NOUN|.
NEXT left @|.
WORD @ Word is WORD|.
    WORDs Words LETTERLETTERLETTERs Wordnt WORDnt WORDnot WORDna WORDta

It @ NAME go|.
The NOUN @ us see|.
She @ the WORD in|.
    lets lets lets

The @ (|Word|) Word Word was WORD|.
Only @ Word Words were WORD|.
It is in @|: Word Word|, and WORD|.
    Word Word Word WORD NUMBER 1934 2,980

In NAME @. NAME it was so|.
    vs v

Ask someone|, @. NAME|, for some|, @. NOUN|.
    cf e.g i.e viz esp eg ie

See @. NUMBER for the NOUN in @. NUMBER|.
    No no Nos Fig fig Figs Eq p pp Ch ch Sec Art Vol vol Apt Ste ext Tel

It was @. NUMBER|, or @. NUMBER|.
    approx est ca Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec

NAME @. has NOUN from NAME @|. ‖ NEXT helped|.
    Inc Corp Co Ltd Bros Dept Univ Assn Jr Sr Esq Ph.D Ave Blvd Rd

Come on @. at noon|.
    Mon Tue Tues Wed Thu Thur Thurs Fri

Take NUMBER @. of NOUN|.
    ft oz lb lbs yrs hrs tsp tbsp

NAME et @. found NOUN|.
    al

We sell NOUN|, NOUN|, @|. ‖ NEXT helped|.
    etc

It is NUMBER|@ now|.
    am pm kg km cm mm mph lbs oz ml GB MB

We left at 5|@ on Monday|.
    a.m. p.m.

I went @ NEXT had NOUN|.
WORD|, @ NOUN is WORD
NOUN @ NAME left|.
    'cause 'til 'till b/c w/ w/ w/ w/o w/out

Is it NOUN|? ‖ @|. ‖ NEXT helped|.
NEXT had NOUN|. ‖ @|. ‖ NAME|.
    No Yes Art Never

Take rows @ and NUMBER|.
    3|,|4 5|,|6|,|7 8|,|9 2|,|3 11|,|12 4|,|10

They like WORD|-|WORD @ WORD|-|WORD|.
    and or with for in

I told @ about the NOUN|.
    'em

It was big in the @ here|.
    '60s '70s '80s '90s 1970s 1980's 1990's

NEXT @ NOUN|.
NEXT said @|.
NEXT @ NAME|, WORD|.
WORD|, @ the NOUN
NOUN and @|, NAME|!
So @ go|.
    gon~na wan~na got~ta out~ta lem~me gim~me du~n~no can~not should~n't~'ve would~n't~'ve could~n't~'ve that~s
    what~s there~s have~nt did~nt does~nt is~nt I~ve you~re they~re os.path.join v1.2.3 AT&T R&D c/o n/a 24/7
    o'clock 2021-03-14 1999-12-31 anti-war co-author e-mail mid-term multi-year non-profit pre-war re-enter
    semi-final sub-zero
"""


def with_english_examples(corpus: Sequence[Sentence], rng: np.random.Generator) -> list[Sentence]:
    """A corpus with the examples spread through it, each before one of its paragraphs if it marks any."""

    def filler(name: re.Match[str]) -> str:
        """A WORD, or with a capital a Word, is one that no treebank has."""
        if name[0] in _FILLERS:
            return rng.choice(_FILLERS[name[0]].split())
        word = "".join(rng.choice(list(ascii_lowercase), rng.integers(3, 8)))
        return word if name[0].isupper() else word.title()

    examples = [
        list(_parse(re.sub("|".join([*_FILLERS, "WORD", "Word"]), filler, marked)))
        for frames, _, words in (block.strip().partition("\n    ") for block in _EXAMPLES.split("\n\n"))
        for frame in islice(cycle(frames.split("\n")), _COPIES)
        for marked in [frame.replace("@", word) for word in words.split()]
    ]
    places = [at for at, each in enumerate(corpus) if any(line.startswith("# new") for line in each.comments)]
    groups = [[sentence] for sentence in corpus]
    for at, example in zip(rng.choice(places or len(corpus), len(examples)).tolist(), examples):
        groups[at][:0] = example
    return [sentence for group in groups for sentence in group]


def _parse(marked: str) -> Iterator[Sentence]:
    for at, part in enumerate(marked.split(" ‖ ")):
        tokens = [token.split("~") for token in re.split("[ |]", part)]
        ends = accumulate(map(len, tokens))
        yield Sentence(
            [word for token in tokens for word in token],
            text=re.sub("[|~]", "", part),
            multiwords=[Multiword(end - len(each), end, "".join(each)) for each, end in zip(tokens, ends) if each[1:]],
            comments=[] if at else ["# newpar"],
        )
