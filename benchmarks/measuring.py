"""Clocks, a memory gauge, a way to run R, and the table printer."""

import multiprocessing
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best_time(work, seconds=2.0, runs=2):
    """The fastest of at least `runs` runs, and of as many more as fit in `seconds`."""
    times = []
    while len(times) < runs or sum(times) < seconds:
        times.append(timed(work)[0])
    return min(times)


def peak_memory(work):
    """The largest resident size of the process during the work, in bytes, and the work's result."""
    sizes, finished = [resident_memory()], threading.Event()

    def watch():
        while not finished.wait(0.002):
            sizes.append(resident_memory())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result = work()
    finally:
        finished.set()
        watcher.join()
    return max(*sizes, resident_memory()), result


def resident_memory():
    return psutil.Process().memory_info().rss


def in_new_process(function, *arguments):
    """So that no measurement inherits the threads or the freed memory of another."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def in_r(table, package, work, runs=1):
    """The best time of `work`, which sees the table as d, and the numbers that it ends with."""
    script = f"""
    suppressMessages(library({package}))
    d <- read.csv(commandArgs(TRUE), na.strings = "", stringsAsFactors = TRUE)
    seconds <- Inf
    for (run in 1:{runs}) seconds <- min(seconds, system.time(found <- {{ {work} }})[["elapsed"]])
    cat(format(c(seconds, found), digits = 15))
    """
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        Path(folder, "work.R").write_text(script)
        command = ["Rscript", "work.R", "table.csv"]
        printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    seconds, *found = map(float, printed.split())
    return seconds, found


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{int(seconds < 0.01)}f} ms"


def megabytes(size):
    return f"{size / 1e6:,.0f} MB"


def print_table(title, rows):
    """Each row is a dictionary with the same keys. Rows are printed as they arrive."""
    print(f"\n{title}\n")
    for number, row in enumerate(rows):
        if not number:
            print("|", " | ".join(row), "|")
            print("|---|" + "--:|" * (len(row) - 1))
        print("|", " | ".join(map(str, row.values())), "|", flush=True)
