from contextlib import closing
from itertools import count

from sontra.cli.server.logs import LogFile


def test_every_writer_follows_to_the_new_file_and_four_old_ones_are_kept(tmp_path):
    path = tmp_path / "serve.log"
    with closing(LogFile(path, 10)) as main, closing(LogFile(path, 10, count().__next__)) as worker:
        for number in range(7):
            main.write(f"main {number}\n")
            main.rotate()
            worker.write(f"worker {number}\n")
            main.rotate()
    kept = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert kept == {"serve.log": ""} | {f"serve.log.{n}": f"main {7 - n}\nworker {7 - n}\n" for n in (1, 2, 3, 4)}
