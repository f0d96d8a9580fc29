"""Damages values on a server, and runs the commands of docs/cli.md's "A value is corrupt"."""

import os
import re
import subprocess
from pathlib import Path

from cluster import Cluster, Failure, make_folder
from common import Setup, expect

PAGE = Path(__file__).resolve().parents[3] / "docs/cli.md"
BODY = "".join(f"line {n * n} of a letter\n" for n in range(2000))

# The server lets nobody change a TOAST table, so for a moment it is made an ordinary one.
SET_UP = f"""
CREATE TABLE letters (id int, body text COMPRESSION pglz);
INSERT INTO letters SELECT id, '{BODY}' FROM generate_series(1, 4) id;
SELECT reltoastrelid::regclass AS toast FROM pg_class WHERE relname = 'letters' \\gset
SELECT ids[2] AS lost, ids[4] AS changed
    FROM (SELECT array_agg(DISTINCT chunk_id ORDER BY chunk_id) ids FROM :toast) found \\gset
UPDATE pg_class SET relkind = 'r' WHERE oid = :'toast'::regclass;
DELETE FROM :toast WHERE chunk_id = :lost AND chunk_seq = 3;
UPDATE :toast SET chunk_data = set_byte(chunk_data, 4, 255)
    WHERE chunk_id = :changed AND chunk_seq = 0;
UPDATE pg_class SET relkind = 't' WHERE oid = :'toast'::regclass;
"""


def check(setup: Setup) -> None:
    section = PAGE.read_text().split("\n## A value is corrupt\n")[1].split("\n## ")[0]
    find, get, fetch, salvage = re.findall(r"(?ms)^```(?:sh|console)\n(.*?)^```", section)
    command, *shown = salvage.removeprefix("$ ").splitlines(keepends=True)
    cluster, folder = setup.cluster("corrupt"), make_folder(setup.scratch / "work")

    def shell(script: str, status: int = 0) -> str:
        code, said = run_shell(setup, cluster, folder, script)
        if code != status:
            raise Failure(f"exit status {code}, not {status}, from:\n{script}\n{said}")
        return said

    with cluster.running():
        cluster.psql(SET_UP)
        found = shell(find)
        expect(re.findall(r"\(0,\d\)", found) == ["(0,2)", "(0,4)"], f"the loop finds:\n{found}")
        expect("external pointer" in shell(get), "the row holds a pointer")
        shell(fetch)
        said = shell(command, status=1)
        saved = (folder / "body.txt").read_text()
        # How much the first chunks hold depends on the server's compressor.
        expected = re.sub(r"wrote the \d+", f"wrote the {len(saved)}", "".join(shown))
        expect(said == expected, f"salvage says what the page shows:\n{said}")
        expect(len(saved) > len(BODY) / 3 and BODY.startswith(saved), "it saves a true prefix")

        # An uncompressed value, with the flags that its pointer names.
        value = "sha512(n::text::bytea)"
        value = f"(SELECT string_agg({value}, '' ORDER BY n) FROM generate_series(1, 99) n)"
        cluster.sql(
            "DROP TABLE letters; CREATE TABLE letters (id int, body bytea);"
            f"INSERT INTO letters VALUES (1, ''), (2, {value})"
        )
        flags = shell(get).split("decompress the result with ")[1].strip()
        shell(fetch)
        shell(f"pglzx decompress {flags} chunks.txt -o plain")
        stored = bytes.fromhex(cluster.sql(f"SELECT {value}")[2:])
        expect((folder / "plain").read_bytes() == stored, "an uncompressed value comes back")

        # The other forms, with the conversions that their messages name.
        inline = "SELECT t_attrs[1] FROM heap_page_item_attrs(get_raw_page('t', 0), 't')"
        text = "back\\slash 0\n" * 500
        cluster.sql(f"CREATE TABLE t (body text); INSERT INTO t VALUES ('{text}')")
        for query in (
            f"SET bytea_output = escape; {inline}",
            inline.replace("t_attrs[1]", "encode(t_attrs[1], 'escape')"),
            inline.replace("t_attrs[1]", "encode(t_attrs[1], 'base64')"),
        ):
            said = shell(f'psql -qAtc "{query}" > FILE; pglzx decompress -c FILE', status=1)
            converted = shell(said.split("`")[1] + " | pglzx decompress")
            expect(converted == text, "the conversion gives the value")


def run_shell(setup: Setup, cluster: Cluster, folder: Path, script: str) -> tuple[int, str]:
    """Runs a script as a user would whose psql reaches this cluster, and no other."""
    environment = {
        "PATH": os.pathsep.join([str(setup.pglzx.parent), str(setup.bin), os.environ["PATH"]]),
        "HOME": str(folder),
        "PGHOST": str(cluster.folder),
        "PGPORT": "5432",
        "PGUSER": "postgres",
    }
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return done.returncode, done.stdout
