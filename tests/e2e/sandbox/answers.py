"""Answers are a dict such as {("call", "mount"): "EPERM"}. The record has one for each place."""
import collections
import functools
import itertools
import pathlib
import re
import subprocess
import textwrap

RECORD = pathlib.Path(__file__).with_name("recorded.txt")
COMMON = "everywhere"
ABSENT = "absent"
HEADING = """\
# What probe.c finds in the sandbox that systemd 252 makes from unit directives. Later sandboxes are
# held to it: differences belong in the tables of test_sandbox_probe.py, not here.
#
# A line is "KIND ANSWER: NAME...". A place lists only where it differs from [everywhere].
# Calls that have no name, and flags that have none, go by their number and by their bit.
"""

# The headers of Debian 12 end before these.
FIRST_NEWER_CALL = 451
NEWER_CALLS = """cachestat fchmodat2 map_shadow_stack futex_wake futex_wait futex_requeue statmount
    listmount lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat
    listxattrat removexattrat open_tree_attr file_getattr file_setattr""".split()
FAMILIES = {1: "AF_UNIX", 2: "AF_INET", 10: "AF_INET6", 16: "AF_NETLINK", 17: "AF_PACKET",
            38: "AF_ALG", 40: "AF_VSOCK"}
FLAGS = {7: "NEWTIME", 17: "NEWNS", 25: "NEWCGROUP", 26: "NEWUTS", 27: "NEWIPC", 28: "NEWUSER",
         29: "NEWPID", 30: "NEWNET"}


@functools.cache
def _names():
    macros = subprocess.check_output(["cc", "-E", "-dM", "-"], text=True,
                                     input="#include <asm/unistd_64.h>")
    calls = {int(number): name for name, number in re.findall(r"__NR_(\w+) (\d+)", macros)
             if int(number) < FIRST_NEWER_CALL}
    calls.update(enumerate(NEWER_CALLS, FIRST_NEWER_CALL))
    return {"call": calls, "socket": FAMILIES, "clone": FLAGS, "unshare": FLAGS, "setns": FLAGS}


def parse(output):
    """The answers in what the probe wrote."""
    assert re.search(r"^abi x32 \w+\n\Z", output, re.M), f"the probe has failed:\n{output}"
    answers = {}
    for kind, name, answer in map(str.split, output.splitlines()):
        if kind in _names():
            name = _names()[kind].get(int(name), name)
        answers[kind, name] = answer
    return answers


def _with_ranges(names):
    yield from sorted(name for name in names if not name.isdigit())
    numbers = sorted(int(name) for name in names if name.isdigit())
    for _, run in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        yield f"{first}..{rest[-1]}" if rest else str(first)


def _without_ranges(words):
    for word in words:
        if found := re.fullmatch(r"(\d+)\.\.(\d+)", word):
            yield from map(str, range(int(found[1]), int(found[2]) + 1))
        else:
            yield word


def _section(title, answers):
    groups = collections.defaultdict(list)
    for (kind, name), answer in answers.items():
        groups[kind, answer].append(name)
    return f"\n[{title}]\n" + "".join(
        textwrap.fill(f"{kind} {answer}: {' '.join(_with_ranges(names))}", 100,
                      subsequent_indent="    ", break_on_hyphens=False) + "\n"
        for (kind, answer), names in sorted(groups.items()))


def format_record(places):
    questions = set().union(*places.values())
    common = {question: collections.Counter(
        answers.get(question, ABSENT) for answers in places.values()).most_common(1)[0][0]
        for question in questions}
    text = HEADING + _section(COMMON, {question: answer for question, answer in common.items()
                                       if answer != ABSENT})
    for place, answers in places.items():
        text += _section(place, {question: answers.get(question, ABSENT) for question in questions
                                 if answers.get(question, ABSENT) != common[question]})
    return text


def recorded(place):
    text = RECORD.read_text().replace("\n    ", " ")
    sections = dict(re.findall(r"^\[(\w+)\]\n((?:.+\n)*)", text, re.M))
    answers = {}
    for line in (sections[COMMON] + sections[place]).splitlines():
        kind, answer, *names = line.split()
        answers.update({(kind, name): answer.removesuffix(":") for name in _without_ranges(names)})
    return {question: answer for question, answer in answers.items() if answer != ABSENT}
