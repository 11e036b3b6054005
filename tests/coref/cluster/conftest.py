import os
import signal
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name

import pytest

WORKER_COUNT = 2


def import_fixtures(directory, *names):
    """Return the fixtures `names` from the `conftest.py` of another test `directory`."""
    spec = spec_from_file_location(directory, Path(__file__).parents[2] / directory / "conftest.py")
    spec.loader.exec_module(module := module_from_spec(spec))
    return [getattr(module, name) for name in names]


toy, trained = import_fixtures("coref/training", "toy", "trained")
aligned, document = import_fixtures("augment", "aligned", "document")


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """A client of two worker processes on loopback. Each has two threads, which must not load a model twice."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=WORKER_COUNT,
            threads_per_worker=2,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("workers")),
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def address(cluster, tmp_path, monkeypatch):
    """The scheduler's address, for a client whose working directory differs from the workers'."""
    monkeypatch.chdir(tmp_path)
    cluster.wait_for_workers(WORKER_COUNT)
    return cluster.scheduler.address


@pytest.fixture
def watch(cluster, address, tmp_path):
    """Make the workers log their calls of a method. The first worker to reach call number `fatal` is killed."""
    kill_marker = tmp_path / "kill_marker"

    def install_wrapper(owner, name, log, fatal, dask_worker):
        original, calls = getattr(resolve_name(owner), name), []

        def wrapper(*arguments, **options):
            calls.append(name)
            with log.open("a") as file:
                print(os.getpid(), file=file)
            if len(calls) == fatal:
                try:
                    kill_marker.mkdir()
                except FileExistsError:
                    pass
                else:
                    os.kill(os.getpid(), signal.SIGKILL)
            return original(*arguments, **options)

        vars(dask_worker).setdefault("patch", pytest.MonkeyPatch()).setattr(resolve_name(owner), name, wrapper)

    def start_watching(owner, name, fatal=None):
        (log := tmp_path / f"{name}.log").touch()
        cluster.run(install_wrapper, owner, name, log, fatal)
        return lambda: log.read_text().split()

    start_watching.killed = kill_marker.exists
    yield start_watching
    cluster.run(lambda dask_worker: vars(dask_worker).pop("patch", pytest.MonkeyPatch()).undo(), on_error="ignore")


@pytest.fixture(scope="session")
def contents():
    """Returns the bytes of each file in a directory, including temporary files but not completion records."""

    def read_files(directory):
        files = (path for path in Path(directory).rglob("*") if path.is_file() and ".finished" not in path.parts)
        return {path.relative_to(directory).as_posix(): path.read_bytes() for path in sorted(files)}

    return read_files


@pytest.fixture(scope="session")
def rewritten():
    """Returns the names of the files in `out` that a function writes."""

    def get_file_versions():
        return {(path.name, path.stat().st_ino, path.stat().st_mtime_ns) for path in Path("out").glob("[!.]*")}

    def list_rewritten_files(function):
        previous_versions = get_file_versions()
        function()
        return sorted(name for name, *_ in get_file_versions() - previous_versions)

    return list_rewritten_files
