"""The pytest plugin with which `make quick` chooses its stories: the first one of each file.

A new file is therefore covered without a change here. tests/lint/test_quick.py fails if an
exception below names a file or a story that is gone.
"""
import pytest

# These files give another story than their first, which is slow or shows little.
INSTEAD = {
    "test_api_access.py": "test_every_route_refuses_all_but_a_live_token_of_the_right_key",
    "test_capacity.py": "test_caps_change_and_lift_without_a_restart",
    "test_examples.py": "test_hello_greets",
    "test_staging.py": "test_a_copy_has_the_parents_rows_anonymised_and_its_own_settings",
}
# These files have only slow stories.
LEFT_OUT = {"test_company.py", "test_crashes.py", "test_django.py", "test_soak.py"}


def choose(items):
    """One story of each file. Of a story with parameters, that is its first case."""
    chosen = {}
    for item in items:
        file = item.path.name
        if file not in LEFT_OUT and INSTEAD.get(file, item.originalname) == item.originalname:
            chosen.setdefault(file, item)
    return list(chosen.values())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    chosen = choose(items)
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = chosen
