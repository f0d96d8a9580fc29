"""What the checks share: the command under test, and a way to fail."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster import NO_CHECKPOINTS, Cluster, run


@dataclass
class Setup:
    pglzx: Path
    bin: Path
    stock: Path
    scratch: Path

    def cluster(self, name: str, segment_mb: int = 1, **settings: str) -> Cluster:
        settings |= NO_CHECKPOINTS | {"fsync": "off"}
        return Cluster(self.bin, self.scratch / name, settings).init(f"--wal-segsize={segment_mb}")

    def wal(self, *args: str | Path, methods: str = "off") -> dict[str, Any]:
        """The JSON report, of WAL that must not be broken."""
        output = run(self.pglzx, "wal", "--json", "--method", methods, *args)
        report: dict[str, Any] = json.loads(output)
        return report


def expect(holds: bool, claim: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def built_with(cluster: Cluster, *methods: str) -> list[str]:
    """Those of the compression methods that this server has."""
    known = cluster.sql("SELECT unnest(enumvals) FROM pg_settings WHERE name = 'wal_compression'")
    for method in sorted(set(methods) - set(known.split())):
        print(f"not checked: {method}, as this server is built without it")
    return [method for method in methods if method in known.split()]


def position(lsn: str) -> int:
    high, low = lsn.split("/")
    return int(high, 16) << 32 | int(low, 16)
