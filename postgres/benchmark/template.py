"""A saved data directory, from which every run starts."""

import os
import shutil
from pathlib import Path

from cluster import Cluster, give_to_server, run


def save(cluster: Cluster) -> None:
    """Shuts the server down cleanly and keeps a copy of its data directory."""
    cluster.stop()
    shutil.copytree(cluster.data, cluster.folder / "template")


def clone(cluster: Cluster, name: str) -> Cluster:
    """Another cluster with the same template, inside this one's folder."""
    other = Cluster(cluster.programs, cluster.folder / name)
    (other.folder / "template").symlink_to(cluster.folder / "template")
    run("cp", "-Rp", cluster.data, other.data)
    return other


def restore(cluster: Cluster) -> None:
    """Puts the saved data back, and on disk, so that no run pays for the one before."""
    mirror(cluster.folder / "template", cluster.data)
    os.sync()


def mirror(source: Path, target: Path) -> None:
    """Makes target equal to source, writing only the stretches that differ."""
    for name in set(os.listdir(target)) - set(os.listdir(source)):
        (shutil.rmtree if (target / name).is_dir() else os.remove)(target / name)
    for original in source.iterdir():
        copy = target / original.name
        if original.is_dir():
            mirror(original, copy)
            continue
        if not copy.exists():
            copy.touch(mode=0o600)
            give_to_server(copy)
        with original.open("rb", buffering=0) as reader, copy.open("r+b", buffering=0) as writer:
            offset = 0
            while stretch := reader.read(1 << 18):
                if os.pread(writer.fileno(), len(stretch), offset) != stretch:
                    os.pwrite(writer.fileno(), stretch, offset)
                offset += len(stretch)
            if os.fstat(writer.fileno()).st_size != offset:
                writer.truncate(offset)
