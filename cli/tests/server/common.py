"""What the checks share: the command under test, and a way to fail."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster import Cluster, run


@dataclass
class Setup:
    pglzx: Path
    bin: Path
    scratch: Path

    def cluster(self, name: str, segment_mb: int = 1) -> Cluster:
        cluster = Cluster(self.bin, self.scratch / name)
        cluster.create(segment_mb)
        return cluster

    def wal(self, *args: str | Path, methods: str = "off") -> dict[str, Any]:
        """The JSON report, of WAL that must not be broken."""
        output = run(self.pglzx, "wal", "--json", "--method", methods, *args)
        report: dict[str, Any] = json.loads(output)
        return report


def expect(holds: bool, claim: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def position(lsn: str) -> int:
    high, low = lsn.split("/")
    return int(high, 16) << 32 | int(low, 16)
