"""Parquet and Feather files, and folders of Parquet files, read through Arrow's datasets."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from logit_report.blocks.sources import Source, Stream
from logit_report.data.cells import Cells, Chunk, from_arrow
from logit_report.data.readers.frames import categorical_columns, column_names, pandas_columns
from logit_report.data.readers.table import (
    InputTable,
    batch_bytes,
    exceeds,
    in_memory,
    positions,
    reading,
    selection,
)
from logit_report.options import Options
from logit_report.support.answers import in_order, is_scale
from logit_report.support.notes import Note
from logit_report.support.questions import Answer, Question, refusal

_KEY_TYPES = {"int": pa.int64(), "uint": pa.uint64(), "float": pa.float64(), "bool": pa.bool_()}
_BUFFER = 1 << 18
# With Arrow's defaults, the file and a second copy of each column would be in memory too.
_WHOLE_COLUMNS = {
    "batch_size": 1 << 24,
    "fragment_scan_options": ds.ParquetFragmentScanOptions(
        pre_buffer=False, use_buffered_stream=True, buffer_size=_BUFFER
    ),
}


class ColumnarTable(InputTable):
    path: Path

    def __init__(self, path: Path, kind: Literal["parquet", "feather"], options: Options) -> None:
        self.path = path
        self._budget = options.memory_bytes if kind == "parquet" else math.inf
        self._dataset = self._open_folder() if path.is_dir() else ds.dataset(path, format=kind)
        self.header = column_names(self._dataset.schema)

    def chunks(self, columns: Mapping[str, int], keep_text: Collection[str]) -> Source[Chunk]:
        places, narrow = selection(columns)
        stored = [self._dataset.schema.names[place] for place in places]
        categorical = categorical_columns(self._dataset.schema)
        types = {
            name: self._categorical_type(name, self.header[place], name in keep_text)
            for name, place in columns.items()
            if self.header[place] in categorical
        }

        def read(arrays: Sequence[Any], name: str) -> Cells:
            return from_arrow(arrays[narrow[name]], name, name in keep_text, types.get(name))

        def as_chunks(batch: tuple[list[Any], int]) -> list[Chunk]:
            arrays, start = batch
            return [Chunk({name: read(arrays, name) for name in columns}, positions(start, len(arrays[0])))]

        with reading(self.path):
            if exceeds(self._budget, self._dataset.count_rows(), len(stored)):
                return Stream(partial(self._batches, stored), as_chunks)
            is_parquet = isinstance(self._dataset.format, ds.ParquetFileFormat)
            table = self._dataset.to_table(stored, **(_WHOLE_COLUMNS if is_parquet else {}))
        return in_memory(partial(read, table.columns), columns, table.num_rows)

    def _categorical_type(self, name: str, stored: str, is_declared: bool) -> pd.CategoricalDtype:
        """Restores a categorical type. A column that names the subfolders has lost its levels' order."""
        keys = (ds.get_partition_keys(part.partition_expression) for part in self._dataset.get_fragments())
        levels = sorted({key[stored] for key in keys if key.get(stored) is not None})
        if not levels:
            return pd.CategoricalDtype()
        if is_scale(levels):
            return pd.CategoricalDtype(in_order(levels))
        if pandas_columns(self._dataset.schema)[stored]["metadata"]["ordered"] and not is_declared:
            self.ask(Question("unordered_key", name, values=levels, answer=Answer("levels")))
        return pd.CategoricalDtype(levels)

    def _open_folder(self) -> Any:
        """Files that are not Parquet, such as a README, are passed over. A damaged part is refused."""
        files = ds.dataset(self.path, format="parquet", exclude_invalid_files=True).files
        others = sorted(set(ds.dataset(self.path, format="parquet", schema=pa.schema([])).files) - set(files))
        for file in others:
            if Path(file).suffix.lower() in (".parquet", ".pq", ".gzip", ".snappy", ".zstd"):
                with reading(Path(file)):
                    pq.read_schema(file)
        if not files:
            raise refusal("no_parquet", file=self.path.name)
        if others:
            self.notes = [Note("other_files", spellings=[Path(file).name for file in others])]
        # Left alone, Arrow would take the first file's columns and types for those of all.
        try:
            shared = pa.unify_schemas(list(map(pq.read_schema, files)), promote_options="permissive")
        except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
            raise refusal("unlike_parts", file=self.path.name, reason=str(error)) from None
        keys = _key_fields(Path(files[0]).relative_to(self.path), shared)
        return ds.dataset(
            files,
            pa.schema([*shared, *keys], shared.metadata),
            format="parquet",
            partitioning=ds.partitioning(pa.schema(keys), flavor="hive"),
            partition_base_dir=self.path.as_posix(),
        )

    def _batches(self, stored: list[str]) -> Iterator[tuple[list[Any], int]]:
        """Reads file by file and page by page, because Arrow's scanner reads beyond any memory budget."""
        start, rows = 0, max(batch_bytes(self._budget) // (8 * len(stored)), 1024)
        with reading(self.path):
            for fragment in self._dataset.get_fragments():
                from_folder = ds.get_partition_keys(fragment.partition_expression)
                file = pq.ParquetFile(fragment.path, buffer_size=_BUFFER, pre_buffer=False)
                in_file = [name for name in stored if name in file.schema_arrow.names]
                for batch in file.iter_batches(rows, columns=in_file):
                    yield [self._column(name, batch, from_folder) for name in stored], start
                    start += len(batch)

    def _column(self, name: str, batch: Any, from_folder: Mapping[str, Any]) -> Any:
        """A column in the type that all files share. If the file lacks it, its folder gives the value."""
        shared = self._dataset.schema.field(name).type
        if name in batch.schema.names:
            return batch[name].cast(shared)
        return pa.repeat(pa.scalar(from_folder.get(name), shared), len(batch))


def _key_fields(file: Path, schema: Any) -> list[Any]:
    """Subfolders such as site=A give a column, unless the files hold it too, as those of Polars do.

    Arrow would guess that site=01 is a number, so a key is text unless pandas recorded another type.
    """
    names = [unquote(part.partition("=")[0]) for part in file.parent.parts if "=" in part]
    recorded = {name: column["pandas_type"] for name, column in pandas_columns(schema).items()}
    return [
        pa.field(name, _KEY_TYPES.get(recorded.get(name, "").rstrip("0123456789"), pa.string()))
        for name in names
        if name not in schema.names
    ]
