import pytest

from seqbp.corpus import Writer, open_input


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file of the given name, exactly as given."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def retag():
    """What `seqbp tag` does, with a tagger that answers T1, T2 and so on."""

    def retag(source, to=None, confidence=None, **options):
        writer, texts = Writer(to), []
        for record in open_input(source, **options):
            count = len(record.sentence)
            tags = [f"T{number + 1}" for number in range(count)]
            texts.append(writer.render(record, tags, confidence and [confidence] * count))
        return "".join(texts)

    return retag


@pytest.fixture
def small_chunks(monkeypatch):
    """Make chunk boundaries fall inside small files."""
    monkeypatch.setattr("seqbp.corpus.streams.sources.CHUNK_LENGTH", 257)
