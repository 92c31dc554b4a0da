"""Writes the folders avro, compressed and sequence beside this script, with fastavro, Hadoop's classes and lzop."""

from __future__ import annotations

import datetime as dt
import runpy
import subprocess
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro

HADOOP = "org.apache.hadoop.io.compress"
# The two of LZO stand in for hadoop-lzo's, which Spark does not ship.
CODECS = {
    "gzip": (".gz", f"{HADOOP}.GzipCodec"),
    "deflate": (".deflate", f"{HADOOP}.DefaultCodec"),
    "bzip2": (".bz2", f"{HADOOP}.BZip2Codec"),
    "snappy": (".snappy", f"{HADOOP}.SnappyCodec"),
    "lz4": (".lz4", f"{HADOOP}.Lz4Codec"),
    "lzo": (".lzo_deflate", "io.airlift.compress.lzo.LzoCodec"),
    "lzop": (".lzo", "io.airlift.compress.lzo.LzopCodec"),
}
AVRO_CODECS = ("null", "deflate", "snappy", "bzip2", "xz", "zstandard")


def record(name: str, /, **fields: Any) -> dict[str, Any]:
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def logical(kind: str, name: str, /, **more: Any) -> dict[str, Any]:
    return {"type": kind, "logicalType": name} | more


ODD_SCHEMA = record(
    "Odd",
    suit={"type": "enum", "name": "Suit", "symbols": ["CLUBS", "HEARTS"]},
    code={"type": "fixed", "name": "Code", "size": 2},
    again=["null", "Suit"],
    whole=["int", "long"],
    real=["float", "null", "double"],
    either=["null", "int", "string", record("Point", x="int")],
    nothing="null",
    price=logical("fixed", "decimal", name="Price", size=20, precision=6, scale=2),
    millis=logical("long", "timestamp-millis"),
    wall=logical("long", "local-timestamp-micros"),
    nanos=logical("long", "timestamp-nanos"),
    clock=logical("int", "time-millis"),
    id=logical("string", "uuid"),
)
NOON = dt.datetime(2024, 3, 1, 12, 0, 0, 5000)
ODD_COMMON: dict[str, Any] = {"code": b"ab", "nothing": None, "millis": NOON.replace(tzinfo=dt.timezone.utc)}
ODD_COMMON |= {"wall": NOON, "nanos": 1_000_001_999, "clock": dt.time(0, 0, 2), "id": uuid.UUID(int=1)}
ODD_ROWS = [
    ODD_COMMON | dict(suit="CLUBS", again=None, whole=1, real=None, either=None, price=Decimal("-0.01")),
    ODD_COMMON | dict(suit="HEARTS", again="CLUBS", whole=2**40, real=0.5, either=7, price=Decimal("9999.99")),
    ODD_COMMON | dict(suit="HEARTS", again="HEARTS", whole=-3, real=("float", 1.5), either={"x": 2}, price=Decimal(0)),
]


def write_avro(path: Path, schema: Any, rows: list[Any], **options: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        fastavro.writer(file, schema, rows, sync_marker=b"a fixed marker..", **options)


def write_avro_samples(folder: Path) -> None:
    write_avro(folder / "odd.avro", ODD_SCHEMA, ODD_ROWS)
    for codec in AVRO_CODECS:
        rows = [{"codec": codec, "n": n} for n in range(100)]
        write_avro(folder / f"codecs/{codec}.avro", record("Row", codec="string", n="int"), rows, codec=codec)
    chain = {"id": 1, "next": {"id": 2, "next": {"id": 3, "next": None}}}
    write_avro(folder / "chain.avro", record("Link", id="int", next=["null", "Link"]), [chain])
    level = {"type": "enum", "name": "Level", "symbols": ["LOW", "ODD"]}
    old = record("User", id="int", login="string", dropped={"type": "map", "values": "double"}, level=level)
    write_avro(folder / "users/old.avro", old, [{"id": 1, "login": "ann", "dropped": {"a": 1.0}, "level": "ODD"}])
    # Day -354280 is 1000-01-01 in the hybrid calendar, and 1000-01-06 in the Gregorian.
    days = record("Day", day=logical("int", "date"))
    write_avro(folder / "unmarked_day.avro", days, [{"day": -354280}])
    write_avro(folder / "hive_day.avro", days, [{"day": -354280}], metadata={"writer.proleptic": "false"})


class Hadoop:
    """Hadoop's own classes, in Spark's JVM."""

    def __init__(self, spark: Any) -> None:
        self.java, self.hadoop = spark._jvm.java, spark._jvm.org.apache.hadoop
        self.conf = self.hadoop.conf.Configuration()
        self.conf.set("io.compression.codecs", ",".join(name for _, name in CODECS.values()))

    def codec(self, name: str) -> Any:
        return self.hadoop.util.ReflectionUtils.newInstance(self.conf.getClassByName(CODECS[name][1]), self.conf)

    def compress(self, name: str, text: bytes, target: Path) -> None:
        stream = self.codec(name).createOutputStream(self.java.io.FileOutputStream(str(target)))
        stream.write(text)
        stream.close()

    def decompress(self, name: str, source: Path) -> bytes:
        stream = self.codec(name).createInputStream(self.java.io.FileInputStream(str(source)))
        try:
            return bytes(stream.readAllBytes())
        finally:
            stream.close()

    def write_sequence(self, target: Path, values: list[Any], style: str = "NONE", codec: str = "deflate") -> None:
        """Each value is a Text if it is a string, and else a BytesWritable or an IntWritable."""
        io = self.hadoop.io
        kind = {str: io.Text, bytes: io.BytesWritable, int: io.IntWritable}[type(values[0])]
        target.parent.mkdir(parents=True, exist_ok=True)
        stream = self.hadoop.fs.FSDataOutputStream(self.java.io.FileOutputStream(str(target)), None)
        key, compression = io.LongWritable(7), io.SequenceFile.CompressionType.valueOf(style)
        classes = (key.getClass(), kind().getClass())
        writer = io.SequenceFile.createWriter(self.conf, stream, *classes, compression, self.codec(codec))
        for number, value in enumerate(values):
            writer.append(key, kind(value))
            if number % 7 == 6:
                writer.sync()
        writer.close()
        stream.close()


def write_hadoop_samples(hadoop: Hadoop, folder: Path) -> None:
    compressed = folder / "compressed"
    compressed.mkdir(exist_ok=True)
    for name, (ending, _) in CODECS.items():
        hadoop.compress(name, f"{name}\n".encode() * 50, compressed / f"hadoop{ending}")
    for program, ending in ((["lzop", "-9", "--crc32"], ".lzo"), (["lz4"], ".lz4")):
        with (compressed / f"program{ending}").open("wb") as file:
            subprocess.run(program, input=f"the {program[0]} program\n".encode() * 50, stdout=file, check=True)
    (compressed / "hadoop.lzo.index").write_bytes((38).to_bytes(8))

    sequence = folder / "sequence"
    lines = [f"{n}\1line {n}" for n in range(30)]
    hadoop.write_sequence(sequence / "styles/plain", lines)
    hadoop.write_sequence(sequence / "styles/bytes", [line.encode() for line in lines])
    hadoop.write_sequence(sequence / "styles/records", lines, "RECORD")
    hadoop.write_sequence(sequence / "styles/blocks.snappy", lines, "BLOCK", "snappy")
    hadoop.write_sequence(sequence / "breaks", ["1,two\nlines", "2,a\rb\r\n", "x,plain"])
    hadoop.write_sequence(sequence / "json", ['{"id": 1,\n "name": "ann"}', '{"id": 2}'], "BLOCK")
    hadoop.write_sequence(sequence / "gbk", ["1,北\n京".encode("gbk"), b"2,\xff"])
    hadoop.write_sequence(sequence / "numbers", [1])


if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    write_avro_samples(here / "avro")
    start_spark = runpy.run_path(str(here.parents[1] / "storage/data/make_parquet_files.py"))["start_spark"]
    with start_spark() as session:
        write_hadoop_samples(Hadoop(session), here)
