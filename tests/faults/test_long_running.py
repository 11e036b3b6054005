"""A resolver in a long-running process, with the default thread settings that the other tests override."""

import os
import subprocess
import sys

import pytest

FORK_SCRIPT = """
import os, signal, torch
from coref import Resolver

TEXT = "A Maria comprou um carro. Ela adora dirigi-lo. " * 20
thread_count = torch.get_num_threads()
resolver = Resolver.load()

def print_result():
    print(len(resolver(TEXT, "pt").entities), torch.get_num_threads() == thread_count, flush=True)

def print_result_in_child():
    if (pid := os.fork()) == 0:
        signal.alarm(120)  # ends a deadlocked child
        print_result()
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0

print_result_in_child()
print_result()
print_result_in_child()
list(resolver.pipe([TEXT] * 2, "pt"))
print_result_in_child()
"""
MEMORY_SCRIPT = """
import os, resource, torch
environment = dict(os.environ)
from coref import Resolver

torch.set_num_threads(1)
WORDS = "a menina viu o carro".split() * 40
resolver = Resolver.load("fast")
for word_counts in (range(120, 201, 8), range(120, 200)):
    for word_count in word_counts:
        resolver(" ".join(WORDS[:word_count]), "pt")
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
print(sorted(set(os.environ.items()) ^ set(environment.items())))
"""


def run_script(script):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "ONEDNN_"))}
    process = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="fork without exec is safe only on Linux")
def test_a_child_forked_after_loading_or_predicting_gives_the_parents_result_with_all_its_threads():
    lines = run_script(FORK_SCRIPT)
    entity_count = int(lines[0].split()[0])
    assert entity_count > 0
    assert lines == [f"{entity_count} True"] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in kilobytes only on Linux")
def test_documents_of_new_lengths_do_not_grow_memory_and_the_environment_is_unchanged():
    """A kernel cached for each length would add about 1.4 MB a document."""
    initial_megabytes, final_megabytes, changed_variables = run_script(MEMORY_SCRIPT)
    assert int(final_megabytes) - int(initial_megabytes) < 50
    assert changed_variables == "[]"
