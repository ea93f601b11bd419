"""A table from a Dask Series or bag. Each worker reads, annotates and keeps its own partitions."""

from collections.abc import Iterable
from typing import Any

from seqbp._support.cluster import Parcel, reusing_memory
from seqbp._support.extras import needs_extra
from seqbp.corpus.raw_documents import RawDocument, as_documents
from seqbp.errors import SeqbpError
from seqbp.tagging.chunks import document_chunks
from seqbp.tagging.tables import Tabulator

with needs_extra("dask"):
    import dask
    import dask.dataframe
    import distributed


def lazy_table(tabulator: Tabulator, texts: Any) -> Any:
    """An index is taken for ids if it has a name or is sorted. Any other starts afresh in each partition."""
    if getattr(texts, "ndim", 1) != 1:
        raise SeqbpError('expected texts, not a whole Dask DataFrame; give one column, as in frame["text"]')
    has_ids = hasattr(texts, "index") and (texts.index.name is not None or texts.known_divisions)
    meta, shared = tabulator.frame([]), dask.delayed(Parcel(tabulator), traverse=False)
    meta["doc"] = meta["doc"].astype(texts.index.dtype if has_ids else str)
    parts = [
        dask.delayed(_partition_table)(shared, part, None if has_ids else number, meta["doc"].dtype)
        for number, part in enumerate(texts.to_delayed())
    ]
    return dask.dataframe.from_delayed(parts, meta=meta, verify_meta=False)


@reusing_memory()
def _partition_table(shared: Parcel, texts: Any, number: int | None, kind: Any) -> Any:
    tabulator = shared.contents
    documents = as_documents(texts if number is None else _numbered(texts, number), _report, distinct=True)
    return tabulator.frame(map(tabulator.parts, document_chunks(documents))).astype({"doc": kind})


def _numbered(texts: Iterable[Any], number: int) -> Iterable[RawDocument]:
    """A bag's item may bring its own id, as (id, text)."""
    for at, text in enumerate(texts):
        is_pair = isinstance(text, tuple) and len(text) == 2
        yield RawDocument(str(text[0]), text[1]) if is_pair else RawDocument(f"{number}:{at}", text)


def _report(error: SeqbpError) -> None:
    """On a cluster, the client shows it too."""
    distributed.warn(f"seqbp left a document out: {error}")
