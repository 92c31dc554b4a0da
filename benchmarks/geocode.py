"""Times ltt_lgt beside Shapely on the same boundaries: a JSON list of regions, each with a level, code and polyline."""

from __future__ import annotations

import gzip
import json
import sys
import time
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import shapely

from engines import Osmia, duckdb_path

DISTRICT_LEVEL = 3
COUNT = """SELECT r.province_name, r.city_name, r.district_name, count(*) FROM (
  SELECT ltt_lgt(lon, lat) AS r FROM points) t GROUP BY r.province_name, r.city_name, r.district_name"""
SAMPLE = "user_id % 16 = 7"
USERS = f"""SELECT r.district_code, count(DISTINCT user_id) FROM (
  SELECT user_id, ltt_lgt(lon, lat) AS r FROM points WHERE {SAMPLE}) t WHERE r.district_code IS NOT NULL GROUP BY 1"""


def read_districts(path: Path) -> list[dict]:
    regions = json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
    if not isinstance(regions, list):
        sys.exit(f"{path} is not a list of regions with polylines, such as china-region.json")
    return sorted((region for region in regions if region["level"] == DISTRICT_LEVEL), key=lambda r: r["code"])


def shape_of(region: dict) -> shapely.MultiPolygon:
    rings = [np.array(ring.replace(";", ",").split(","), float) for ring in region["polyline"].split("|")]
    return shapely.multipolygons([shapely.polygons(ring.reshape(-1, 2)) for ring in rings])


def shapely_users(districts: list[dict], points: Path) -> tuple[float, Counter[str]]:
    """Points per CPU-second for district look-ups alone, in the fastest form found; the sample's users by district."""
    shapes = [shape_of(region) for region in districts]
    shapely.prepare(shapes)
    for _ in range(2):  # GEOS builds a prepared shape's index on its second use
        shapely.intersects_xy(shapes, *shapely.get_coordinates(shapely.centroid(shapely.envelope(shapes))).T)
    source = f"read_csv({duckdb_path(points)}, names = ['user_id', 'x', 'y'], header = false)"
    sample = duckdb.sql(f"FROM {source} WHERE {SAMPLE}").fetchnumpy()
    start = time.process_time()
    key = np.floor(sample["y"] * 4) * 1000 + sample["x"]  # quarter-degree strips, west to east
    order = np.argsort(key)
    key, x, y, code = key[order], sample["x"][order], sample["y"][order], np.zeros(len(order), np.int32)
    for region, shape, (west, south, east, north) in zip(districts, shapes, shapely.bounds(shapes)):
        strips = np.arange(np.floor(south * 4), np.floor(north * 4) + 1) * 1000
        near = np.concatenate([np.arange(a, b) for a, b in zip(*key.searchsorted([strips + west, strips + east]))])
        near = near[code[near] == 0]
        code[near[shapely.intersects_xy(shape, x[near], y[near])]] = region["code"]
    rate = len(order) / (time.process_time() - start)
    return rate, Counter(str(c) for c, _ in set(zip(code.tolist(), sample["user_id"][order].tolist())) if c)


def compare_geocoding(boundaries: Path, points: Path, osmia: Osmia, threads: int, runs: int) -> bool:
    """Whether the two agree."""
    peer_rate, users = shapely_users(read_districts(boundaries), points)
    print(f"Shapely: {peer_rate / 1e6:.2f} M points/s per thread; {users.total()} users in {len(users)} districts")
    osmia.environment["OSMIA_REGIONS"] = str(boundaries)
    osmia.load("points", points)
    counted = Counter({code: int(n) for code, n in osmia.time(USERS, 1)[1]})
    differing = ((users - counted) + (counted - users)).total()
    seconds, rows = osmia.time(COUNT, runs)
    total = sum(int(row[-1]) for row in rows)
    print(f"Osmia: {total / 1e6:g} M points counted by district in {seconds:.2f} s, "
          f"{total / seconds / threads / peer_rate:.1f}x Shapely per thread; {differing} users differ")
    is_complete = total == int(osmia.run("SELECT count(*) FROM points;").stdout)
    return is_complete and differing <= users.total() // 10_000  # a few lie on an edge
