import json
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import joblib
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pacnb import datasets
from pacnb.cli import main
from pacnb.experiments import list_results, load_results, reproduce, store, workers
from pacnb.experiments.studies import get_study

FIXTURE = Path(__file__).parent / "format-1.json"


def run(out=None, repeats=2, names=("haberman",), **options):
    return reproduce("difficulty", names, repeats=repeats, out=out, **options)


def saved(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("seed-*.json")}


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_file_records_what_made_it(calls, tmp_path):
    run(tmp_path, repeats=1)
    (record,) = map(json.loads, saved(tmp_path).values())
    assert record["format_version"] == 1
    assert (record["study"], record["dataset"], record["seed"]) == ("difficulty", "haberman", 0)
    assert record["settings"]["delta"] == 0.05 and len(record["data_sha256"]) == 64
    assert {"pacnb", "numpy", "scipy", "scikit-learn"} < set(record["versions"])
    assert record["values"] == {"value": 306}


@pytest.mark.skipif(not find_spec("jax"), reason="needs JAX")
def test_a_run_of_networks_records_the_version_of_jax():
    assert store.versions("networks")["jax"] == version("jax") and "jax" not in store.versions(
        "forest"
    )


def test_the_first_run_to_end_leaves_the_others_on_one_thread():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    unit, entered, go = store.Unit("forest", "", 0, {}, ""), threading.Event(), threading.Event()
    waits = (lambda *_: entered.set() or (go.wait() and {})), unit, None
    first = threading.Thread(target=workers.attempt, args=waits)

    def second(*_):
        go.set()
        first.join()
        return {"threads": max(threads())}

    with threadpool_limits(2, "blas"):
        before = threads()
        first.start()
        entered.wait()
        assert workers.attempt(second, unit, None)[1] == {"threads": 1}
        assert threads() == before


def test_a_file_of_format_1_opens():
    unit, values = store.read(FIXTURE)
    assert (unit.study, unit.dataset, unit.seed) == ("difficulty", "haberman", 0)
    assert values["n"] == 244


@pytest.mark.parametrize(("study", "name"), [("difficulty", "haberman"), ("forest", "satimage")])
def test_the_files_of_the_first_release_are_resumed_where_they_lie(study, name, tmp_path):
    (folder,) = (store.STORED / study).glob(f"{name}-*")
    shutil.copytree(folder, tmp_path / study / folder.name)
    before = saved(tmp_path)
    assert reproduce(study, [name], out=tmp_path).runs == {name: load_results(study).runs[name]}
    assert saved(tmp_path) == before


def test_a_vote_from_before_plurality_opens_and_is_kept(tmp_path):
    (folder,) = (store.STORED / "forest").glob("satimage-*")
    copy = shutil.copytree(folder, tmp_path / "forest" / folder.name)
    shutil.copy(FIXTURE.with_name("format-1-forest.json"), copy / "seed-00.json")
    before, results = saved(tmp_path), reproduce("forest", ["satimage"], out=tmp_path)
    assert saved(tmp_path) == before and results.runs == load_results("forest", tmp_path).runs
    old, new = results.runs["satimage"][0], load_results("forest").runs["satimage"][0]
    assert old == {key: value for key, value in new.items() if "plurality" not in key}
    assert "SatImage" in results.to_latex()
    with pytest.raises(ValueError, match=r"the seeds \[0\] .* had no 'plurality.bound'"):
        results.to_latex(columns=["plurality.bound"])

    record = json.loads((copy / "seed-01.json").read_text("utf-8"))
    del record["values"]["plurality.test"]  # not old, but damaged
    (copy / "seed-01.json").write_text(json.dumps(record), "utf-8")
    with pytest.raises(ValueError, match=r"lacks 'plurality\.test'"):
        load_results("forest", tmp_path)


def test_results_that_the_first_release_pickled_open():
    old = load_results("difficulty")
    del old.settings, old.own_data
    assert len(pickle.loads(pickle.dumps(old)).datasets) == 8


def test_only_the_missing_seeds_are_run(calls, tmp_path):
    run(tmp_path)
    results = run(tmp_path, repeats=3)
    assert calls == [0, 1, 2]
    assert results.values("haberman", "value").tolist() == [306, 306.333, 306.667]
    assert load_results("difficulty", tmp_path).runs == results.runs


def test_results_of_another_revision_of_the_code_are_kept_apart(calls, alter, tmp_path):
    run(tmp_path, repeats=3)
    before = saved(tmp_path)
    alter(settings=get_study("difficulty").settings | {"revision": 2})
    run(tmp_path, repeats=1)
    assert calls == [0, 1, 2, 0]
    assert list(load_results("difficulty", tmp_path).runs["haberman"]) == [0]
    assert before.items() < saved(tmp_path).items()


def test_results_on_other_data_are_kept_apart(calls, monkeypatch, tmp_path):
    run(tmp_path)
    X, y = datasets.load("haberman")
    monkeypatch.setattr(datasets, "load", lambda *_: (X[:100], y[:100]))
    assert run(tmp_path).values("haberman", "value")[0] == 100
    with pytest.raises(ValueError, match="two different tables named 'haberman'"):
        load_results("difficulty", tmp_path)
    apart = [each.values("haberman", "value")[0] for each in list_results("difficulty", tmp_path)]
    assert sorted(apart) == [100, 306]


@pytest.mark.parametrize(("bad", "why"), [(None, "TypeError"), (float("nan"), "must be finite")])
def test_one_failure_loses_nothing_else(calls, alter, tmp_path, bad, why):
    alter(run=lambda X, y, seed: {"value": bad if seed == 1 else seed})
    results = run(tmp_path, repeats=3, names=["banknote", "haberman"])
    assert list(load_results("difficulty", tmp_path).runs["haberman"]) == [0, 2]
    assert why in results.failures["haberman", 1]
    assert "data_banknote_authentication.txt" in results.failures["banknote", None]


@pytest.mark.parametrize(
    ("damage", "why"),
    [
        (lambda text: text[:40], "Unterminated|Expecting"),
        (lambda text: "[]", "unsupported"),
        (lambda text: text.replace('"value"', '"other"'), "lacks 'value'"),
        (lambda text: text.replace('"value"', '"more": 1, "value"'), "foreign key 'more'"),
        (lambda text: text.replace('"study"', '"by": "me", "study"'), "foreign key 'by'"),
        (lambda text: text.replace('"versions"', '"made"'), "lacks 'versions'"),
        (lambda text: text.replace('"format_version": 1,', ""), "lacks 'format_version'"),
        (lambda text: text.replace('"seed": 1', '"seed": "1"'), "seed is not of type int"),
        (lambda text: text.replace("306.333", "true"), "value must be finite"),
        (lambda text: text.replace("306.333", "null"), "must be real number"),
    ],
)
def test_a_damaged_file_is_named_set_aside_and_run_again(calls, tmp_path, damage, why):
    run(tmp_path)
    before = saved(tmp_path)
    path = next(tmp_path.rglob("seed-01.json"))
    path.write_text(damaged := damage(path.read_text()))
    message = rf"seed-01\.json is not a whole result file: .*({why})"
    with pytest.raises(ValueError, match=message):
        load_results("difficulty", tmp_path)
    with pytest.warns(UserWarning, match=message):
        run(tmp_path)
    assert calls == [0, 1, 1] and saved(tmp_path) == before
    assert next(tmp_path.rglob("*.set-aside")).read_text() == damaged


def test_a_newer_format_is_refused_and_untouched(calls, tmp_path):
    run(tmp_path)
    path = next(tmp_path.rglob("seed-01.json"))
    path.write_text('{"format_version": 2}')
    with pytest.raises(ValueError, match="format_version must be 1; got 2"):
        run(tmp_path)
    assert path.read_text() == '{"format_version": 2}'


def test_a_full_disk_leaves_no_half_file(calls, monkeypatch, tmp_path):
    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        run(tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


TWO_JOBS = """
import sys
from dataclasses import replace
from pacnb.cli import main
from pacnb.experiments import reproduce
from pacnb.experiments.studies import STUDIES

real = STUDIES["difficulty"]
STUDIES["difficulty"] = replace(real, run=lambda X, y, seed, delta, bounds: {"K": bounds["f"](1)})
f = lambda emp_risk: K * emp_risk
for K in 4, 5:
    results = reproduce("difficulty", ["haberman"], repeats=2, bounds={"f": f}, jobs=2)
    print(*results.values("haberman", "K"), flush=True)
STUDIES["difficulty"] = real
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def in_this_process(tmp_path_factory):
    """The files of two real runs."""
    run(folder := tmp_path_factory.mktemp("here"))
    return saved(folder)


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """A process that uses two workers for a changing bound, and is killed in a long command."""
    folder = tmp_path_factory.mktemp("killed")
    command = [sys.executable, "-c", TWO_JOBS, "reproduce", "difficulty", "--datasets", "haberman"]
    command += ["--repeats", "1000", "--jobs", "2", "--out", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        printed = process.stdout.readline() + process.stdout.readline()
        while len(list(folder.rglob("seed-0[01].json"))) < 2 and process.poll() is None:
            time.sleep(0.05)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    yield SimpleNamespace(folder=folder, printed=printed, children=children)
    for child in filter(is_alive, children):
        child.kill()


def test_a_worker_runs_the_function_as_it_is_now(killed):
    assert list(map(float, killed.printed.split())) == [4, 4, 5, 5]


def test_the_files_do_not_depend_on_the_jobs(killed, in_this_process):
    assert len(in_this_process) == 2 and in_this_process.items() <= saved(killed.folder).items()


@pytest.mark.skipif(
    os.name != "posix", reason="Windows does not tell a process of its parent's end"
)
def test_a_killed_run_leaves_no_workers_and_resumes(killed, alter):
    deadline = time.monotonic() + 60
    while any(map(is_alive, killed.children)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(killed.children) >= 2 and not any(map(is_alive, killed.children))
    before, seeds = saved(killed.folder), []
    values = dict.fromkeys(get_study("difficulty").keys({}), 0.5)
    alter(run=lambda X, y, seed: seeds.append(seed) or values)
    done = set(load_results("difficulty", killed.folder).runs["haberman"])
    results = run(killed.folder, repeats=max(done) + 2)
    assert len(done) >= 2 and seeds == sorted(set(range(max(done) + 2)) - done)
    assert before.items() < saved(killed.folder).items() and not results.failures


def test_a_dead_worker_is_reported(monkeypatch):
    """These workers get nothing of pacnb, so they need not import it."""
    monkeypatch.setattr(workers, "_end_with", abs)
    monkeypatch.setattr(joblib, "delayed", lambda attempt: lambda *_: (os._exit, (1,), {}))
    assert "a worker process died" in run(jobs=2).failures["haberman", 0]


@pytest.fixture
def cluster():
    """A scheduler without workers. Those that `scale` adds are threads of this process."""
    dask, distributed = map(pytest.importorskip, ("dask", "distributed"))
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options |= {"threads_per_worker": 1, "scheduler_kwargs": {"dashboard": False}}
    quiet = {"worker.profile.enabled": False, "admin.tick.interval": "1s"}
    with (
        dask.config.set({f"distributed.{key}": value for key, value in quiet.items()}),
        distributed.LocalCluster(n_workers=0, processes=False, **options) as cluster,
    ):
        yield cluster


@contextmanager
def worker_process(cluster):
    """One worker in a process of its own."""
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command += ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--host", "127.0.0.1"]
    quiet = os.environ | {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
    with subprocess.Popen(command, env=quiet) as process:
        try:
            while not cluster.scheduler.workers:
                assert process.poll() is None
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


def test_a_dask_cluster_writes_the_same_files_and_outlives_a_lost_worker(
    cluster, in_this_process, alter, tmp_path
):
    address, died, here = cluster.scheduler_address, tmp_path / "died", os.getpid()
    with pytest.raises(OSError, match="has no workers"):
        run(scheduler=address)

    def die_once(X, y, seed):
        if os.getpid() != here and not died.exists():  # this worker holds the only copy of the rows
            died.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return {"value": len(y)}

    with worker_process(cluster) as worker:
        arguments = ["reproduce", "difficulty", "--datasets", "haberman", "--repeats", "1"]
        assert main([*arguments, "--out", str(tmp_path / "there"), "--scheduler", address]) == 0
        (there,) = saved(tmp_path / "there").items()
        assert there in in_this_process.items()

        alter(run=lambda X, y, seed, delta, bounds: {"K": bounds["f"](1), "by": os.getpid() - here})
        exec("K = 2\nf = lambda emp_risk: K * emp_risk", cell := {"__name__": "__main__"})
        own = run(bounds={"f": cell["f"]}, scheduler=address)
        assert own.means("K") == [2] and own.values("haberman", "by").all()

        alter(run=die_once, quantities=lambda own: [("value", "", "value")])
        (relief := threading.Thread(target=lambda: worker.wait() and cluster.scale(1))).start()
        results = run(repeats=4, names=["haberman", "tictactoe"], scheduler=address)
        relief.join()
    assert died.exists() and results.failures == {}
    assert results.values("tictactoe", "value").tolist() == [958] * 4


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:  # bound, so that it is ours, but not listening
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(OSError, match=address):
            run(scheduler=address)


def test_without_dask_the_command_stops_before_it_begins(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("pacnb.extras.find_spec", lambda name: None)
    arguments = ["reproduce", "difficulty", "--datasets", "haberman"]
    arguments += ["--out", str(tmp_path / "out")]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert main([*arguments, "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("pacnb: this needs the 'dask' extra")
    assert not (tmp_path / "out").exists()


def test_the_command_ends_with_published_against_ours(tmp_path, capsys):
    arguments = ["reproduce", "difficulty", "--datasets", "Haberman, banknote", "--repeats", "2"]
    (folder,) = store.STORED.glob("difficulty/haberman-*")
    (copy := tmp_path / "difficulty" / folder.name).mkdir(parents=True)
    shutil.copy(folder / "seed-00.json", copy)
    assert main([*arguments, "--out", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    ours = load_results("difficulty", tmp_path).values("haberman", "maurer_published").mean()
    assert f"0.4140 ± 0.0114  {ours:.4f} ± " in out
    assert "0.1292 ± 0.0033  not run" in out
    assert "2/2" in err and "banknote was not run" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--datasets", "letter"], "must be among haberman"),
        (["--datasets", ","], "must be among haberman"),
        (["--repeats", "0"], "repeats must be in [1, inf)"),
        (["--jobs", "0"], "jobs must be in [1, inf)"),
        (["--out", str(FIXTURE)], "format-1.json"),
    ],
)
def test_bad_options_end_in_one_line(options, message, tmp_path, capsys):
    assert main(["reproduce", "difficulty", "--out", str(tmp_path / "out"), *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()
