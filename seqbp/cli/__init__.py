"""The `seqbp` command. Each command has a module, and imports what it needs only when it runs."""

import glob
import io
import os
import sys
import warnings
from collections.abc import Iterator
from itertools import pairwise

import click

import seqbp
from seqbp.cli import annotate, audit, evaluate, infer, rank, tag, train
from seqbp.cli.common import note, showing_notices

_COMMANDS = [train.train, tag.tag, annotate.annotate, evaluate.evaluate, audit.audit, rank.rank, infer.infer]
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


@click.group(commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(seqbp.__version__, message="seqbp %(version)s")
def cli() -> None:
    """Tag text with exact, calibrated probabilities, and run inference on factor graphs."""


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake is one line on stderr."""
    words = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file or a pipe gets UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings(), showing_notices():
            warnings.showwarning = lambda message, *_, **__: note(f"seqbp: {message}")
            with cli.make_context("seqbp", [*words[:1], *_expand_wildcards(words)]) as context:
                cli.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would complain
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (seqbp.SeqbpError, OSError, UnicodeError, MemoryError) as error:
        return _fail(str(error) or "out of memory", 1)
    return 0


def _expand_wildcards(words: list[str]) -> Iterator[str]:
    """The words after the command, with `*`, `?` and `~` expanded in file arguments, as Windows' shells do not.

    click would also expand an option's value, such as the text to tag.
    """
    options = cli.commands[words[0]].params if words and words[0] in cli.commands else []
    valued = {name for each in options if isinstance(each, click.Option) and not each.is_flag for name in each.opts}
    for before, word in pairwise(words):
        if before in valued or word.startswith("-") or os.path.lexists(word):
            yield word
        else:
            pattern = os.path.expanduser(word).replace("[", "[[]")  # noqa: PTH111
            yield from sorted(glob.glob(pattern, recursive=True)) or [word]  # noqa: PTH207


def _fail(message: str, status: int) -> int:
    note(f"seqbp: error: {message}")
    return status
